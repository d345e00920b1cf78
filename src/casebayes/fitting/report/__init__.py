"""Fits and comparisons as sentences, charts and documents."""
