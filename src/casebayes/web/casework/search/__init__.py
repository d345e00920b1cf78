"""Full-text search over the cases that a user may see."""
