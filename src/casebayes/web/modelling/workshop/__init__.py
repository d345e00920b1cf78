"""Making a model the unit’s own: drafts, versions, cards and studies."""
