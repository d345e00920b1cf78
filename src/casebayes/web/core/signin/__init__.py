"""Signing in: passwords, the second factor, and the first administrator."""
