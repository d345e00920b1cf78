"""A model learned from a unit's own log, and checked on a later stretch of it."""
