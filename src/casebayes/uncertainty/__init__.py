"""A model's numbers as uncertain parameters: their priors, draws from them, and credible intervals."""
