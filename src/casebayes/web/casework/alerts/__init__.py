"""Email that tells people of urgent matters, and says nothing of whom they concern."""
