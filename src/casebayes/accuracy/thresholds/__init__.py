"""Signal detection: what a threshold costs at a given base rate."""
