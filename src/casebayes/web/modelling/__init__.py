"""Making and checking models: the workshop and the accuracy tools."""
