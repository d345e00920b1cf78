"""Audits of a risk score against the outcomes that followed."""
