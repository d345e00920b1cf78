"""Users, their roles and teams, and signing in."""
