"""What a user types about a case."""
