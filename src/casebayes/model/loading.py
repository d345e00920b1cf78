"""Getting a checked model from a file, a template, text or tables."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from casebayes.errors import InputError, quote, suggest, trying_to
from casebayes.model.checks import model_faults
from casebayes.model.schema import Model
from casebayes.model.templates import template_names, template_text
from casebayes.model.tomlfile import parse_toml, read_text, validate


def load_model(model: Model | str | Path) -> Model:
    """Load a model file, or a template by its name. A model is returned as it is.

    Raises
    ------
    InputError
        With every fault and its key.

    Examples
    --------
    >>> load_model("lone-actor").illustrative
    True
    """
    return model if isinstance(model, Model) else parse_model(model_text(model), str(model))


def model_text(model: str | Path) -> str:
    """The TOML of a model file or a template."""
    return file_or_template(model, "model", template_text)


def file_or_template(name: str | Path, sort: str, of_template: Callable[[str], str]) -> str:
    """A file's text, or else that of the template with this name."""
    path = Path(name)
    with trying_to(f"read the {sort} {quote(name)}"):
        if path.exists() and not path.is_dir():
            return read_text(path)
    if str(name).casefold() in template_names():
        return of_template(str(name))
    raise InputError(
        f"There is no {sort} file {quote(name)}. For a template, {suggest(path.stem, template_names())}"
    )


def parse_model(text: str, source: str = "model") -> Model:
    """Read a model from TOML text. ``source`` names it in messages."""
    return build_model(parse_toml(text, source), source)


def build_model(data: Mapping[str, Any], source: str = "model") -> Model:
    """Check the tables of a model file, such as an edited ``Model.to_dict()``.

    Parameters
    ----------
    data
        The keys of the model file.
    source
        What to call the model in error messages.

    Examples
    --------
    >>> build_model(load_model("lone-actor").to_dict() | {"watch_days": 30}).watch_days
    30
    """
    return validate(Model, data, source, model_faults)
