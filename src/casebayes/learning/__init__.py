"""How sure a model is of its numbers, and what case histories can teach it."""
