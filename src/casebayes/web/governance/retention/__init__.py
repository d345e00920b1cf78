"""How long cases are kept, and erasing them."""
