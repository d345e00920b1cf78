"""Structure from data: staged trees, chain event graphs and holding times."""
