"""Audits as sentences, charts and documents."""
