"""A model read back in words, and two models compared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from casebayes.assessment.arguments import to_days
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, load_model
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.validation.implications import Implications, implications
from casebayes.validation.report.describe import Statement, describe_document, outlook_sentence, statements
from casebayes.validation.report.diff import Difference, diff_document, diff_summary, differences


@dataclass(frozen=True, repr=False)
class ModelDescription(Result):
    """What a model says and implies. As a frame: a row for each statement."""

    model: Model
    statements: list[Statement]
    implications: Implications

    def summary(self) -> str:
        return outlook_sentence(self.model, self.implications)

    def to_document(self) -> Document:
        return describe_document(self.model, self.implications)

    def to_dict(self) -> dict[str, Any]:
        about = {"model": self.model.name, "illustrative": self.model.illustrative, "summary": self.summary()}
        return {**about, "statements": self._rows(), **plain(self.implications)}

    def _rows(self) -> list[dict[str, Any]]:
        return list(map(plain, self.statements))


@dataclass(frozen=True, repr=False)
class ModelDiff(Result):
    """How one model differs from another. As a frame: a row for each difference."""

    old: Model
    new: Model
    horizon: int
    differences: list[Difference]

    def summary(self) -> str:
        return diff_summary(self.differences)

    def to_document(self) -> Document:
        implied = tuple(implications(model, self.horizon) for model in (self.old, self.new))
        return diff_document(self.differences, (self.old, self.new), implied)

    def to_dict(self) -> dict[str, Any]:
        return {"differences": plain(self.differences), "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return [{k: v for k, v in vars(one).items() if k not in ("old", "new")} for one in self.differences]


def describe_model(
    model: Annotated[Model | str | Path, params.MODEL_ARGUMENT], horizon: Annotated[int, params.HORIZON] = 90
) -> ModelDescription:
    """Read a model back as plain statements, with the waits and likelihood ratios that they imply.

    Examples
    --------
    >>> describe_model("targeted-violence").to_dict()["illustrative"]
    True
    """
    model = load_model(model)
    return ModelDescription(model, statements(model), implications(model, to_days(horizon, "horizon")))


def diff_models(
    old: Annotated[
        Model | str | Path, Param("OLD", "A model file, or a template's name.", str, positional=True)
    ],
    new: Annotated[Model | str | Path, Param("NEW", "The model to set against it.", str, positional=True)],
    horizon: Annotated[int, params.HORIZON] = 90,
) -> ModelDiff:
    """Compare two models key by key. Comments, layout and order do not count.

    Examples
    --------
    >>> diff_models("targeted-violence", "targeted-violence").differences
    []
    """
    old, new = load_model(old), load_model(new)
    return ModelDiff(old, new, to_days(horizon, "horizon"), differences(old, new))
