"""Assess cases from their reports, explain each figure, and flag what needs a closer look."""
