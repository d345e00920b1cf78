"""What a user has typed into a form and not yet saved, kept on the server for them alone."""
