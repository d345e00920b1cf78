"""The workshop’s pages."""
