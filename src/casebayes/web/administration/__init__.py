"""Managing users and teams."""
