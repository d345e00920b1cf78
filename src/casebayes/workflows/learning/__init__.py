"""Doubting, fitting and comparing models, as whole jobs."""
