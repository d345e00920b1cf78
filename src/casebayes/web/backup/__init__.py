"""Backing up and restoring the database while the app runs."""
