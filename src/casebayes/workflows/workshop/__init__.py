"""Reading a model back, testing it, and finding its structure from data."""
