"""Getting a checked model from a file, a template, text or tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from casebayes.errors import InputError, quote, suggest
from casebayes.model.checks import model_faults
from casebayes.model.schema import Model
from casebayes.model.templates import template_names, template_text
from casebayes.model.tomlfile import parse_toml, read_text, validate


def load_model(model: Model | str | Path) -> Model:
    """Load a model file, or a template by its name. A model is returned as it is.

    Raises ``InputError`` with every fault and its key.
    """
    return model if isinstance(model, Model) else parse_model(model_text(model), str(model))


def model_text(model: str | Path) -> str:
    """The TOML of a model file or a template. A file comes before a template of the same name."""
    path = Path(model)
    try:
        found = path.exists() and not path.is_dir()
    except OSError:
        found = False
    if found:
        return read_text(path)
    if str(model).casefold() in template_names():
        return template_text(str(model))
    hint = suggest(path.stem, template_names())
    raise InputError(f"There is no model file {quote(model)}. For a template, {hint.rstrip('.')}")


def parse_model(text: str, source: str = "model") -> Model:
    """Read a model from TOML text. ``source`` names it in messages."""
    return build_model(parse_toml(text, source), source)


def build_model(data: Mapping[str, Any], source: str = "model") -> Model:
    """Check the tables of a model file, such as an edited ``Model.to_dict()``."""
    return validate(Model, data, source, model_faults)
