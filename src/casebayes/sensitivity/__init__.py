"""How far a risk and the advice can be trusted, and which assumptions they hang on."""
