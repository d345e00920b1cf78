"""A module for each of a case’s pages."""
