"""Wording, charts, drawings and documents. Everything here takes findings and calculates nothing."""
