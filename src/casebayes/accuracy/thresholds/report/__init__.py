"""Threshold calculations as sentences, charts and documents."""
