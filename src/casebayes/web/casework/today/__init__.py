"""The first page: what needs a user's attention today."""
