"""Pages about one case, and those where a unit keeps its instruments."""
