"""People and places at risk, key dates, links between cases, and merges."""
