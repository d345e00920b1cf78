"""Everything that pages and the API do to cases. Each change checks access and is logged."""
