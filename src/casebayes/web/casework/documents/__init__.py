"""Entering a document once: its original, its source, and all the facts in it, on one page."""
