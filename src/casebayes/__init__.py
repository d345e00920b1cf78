"""Bayesian decision support for threat-assessment teams."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command line starts without Numba or Polars.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
