"""Assess or simulate more cases than one machine's memory holds."""
