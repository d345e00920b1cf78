"""The model’s questionnaires and a unit’s own structured-judgement instruments."""
