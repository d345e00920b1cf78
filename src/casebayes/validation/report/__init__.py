"""Checks of a model as sentences, charts and documents."""
