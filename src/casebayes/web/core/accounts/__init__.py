"""Users, their roles and teams, and their sessions."""
