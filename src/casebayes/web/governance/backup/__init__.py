"""Backing up the database while the app runs, and restoring it while the app is stopped."""
