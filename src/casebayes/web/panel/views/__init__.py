"""The pages of the panel, and a case’s advice."""
