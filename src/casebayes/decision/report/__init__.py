"""Advice, plans and landscapes as words, charts and documents."""
