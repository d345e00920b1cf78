"""Bayesian decision support for threat-assessment teams."""
