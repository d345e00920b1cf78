"""Whole jobs about accuracy, with results that draw themselves.

Import each from its own module, or from ``casebayes``: the calculators need neither Polars nor Numba.
"""
