"""The model file: its schema, its checks and the bundled templates."""

from casebayes.model.loading import build_model, load_model, model_text, parse_model
from casebayes.model.schema import (
    Circumstance,
    FlagLimits,
    Lookup,
    Model,
    Normal,
    Regime,
    Signal,
    State,
    Task,
    Weights,
)
from casebayes.model.templates import template_names, template_text

__all__ = [
    "Circumstance",
    "FlagLimits",
    "Lookup",
    "Model",
    "Normal",
    "Regime",
    "Signal",
    "State",
    "Task",
    "Weights",
    "build_model",
    "load_model",
    "model_text",
    "parse_model",
    "template_names",
    "template_text",
]
