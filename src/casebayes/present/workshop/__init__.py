"""The model workshop's findings, in words and pictures."""
