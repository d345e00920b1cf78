"""Assessments as sentences, charts and documents."""
