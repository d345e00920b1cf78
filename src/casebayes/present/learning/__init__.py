"""Reports on doubt, fits and comparisons of models."""
