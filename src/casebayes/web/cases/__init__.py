"""Cases and everything recorded on them."""
