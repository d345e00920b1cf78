"""Estimate a model's numbers from case histories, and compare rival models."""
