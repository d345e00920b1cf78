"""What the codes of the two usual grading schemes mean, and which of a model's grades the unit is offered."""

from itertools import product
from typing import NamedTuple

from casebayes.model import Model
from casebayes.web.cases.models import Scheme, SchemeChoice
from casebayes.web.core.access import ADMINISTRATORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing


class GradeMeaning(NamedTuple):
    source: str
    information: str

    def __str__(self) -> str:
        return f"{self.source}, {self.information}"


def _codes(sources: dict[str, str], information: dict[str, str]) -> dict[str, GradeMeaning]:
    return {a + b: GradeMeaning(sources[a], information[b]) for a, b in product(sources, information)}


_SCHEMES = {
    Scheme.UK: _codes(
        {"1": "Reliable source", "2": "Untested source", "3": "Unreliable source"},
        {
            "A": "known directly",
            "B": "indirect but corroborated",
            "C": "known indirectly",
            "D": "basis not known",
            "E": "suspected to be false",
        },
    ),
    Scheme.ADMIRALTY: _codes(
        {
            "A": "Completely reliable source",
            "B": "Usually reliable source",
            "C": "Fairly reliable source",
            "D": "Not usually reliable source",
            "E": "Unreliable source",
            "F": "Untested source",
        },
        {
            "1": "confirmed",
            "2": "probably true",
            "3": "possibly true",
            "4": "doubtful",
            "5": "improbable",
            "6": "truth not known",
        },
    ),
}


def unit_scheme() -> Scheme:
    latest = SchemeChoice.objects.order_by("pk").last()
    return Scheme(latest.scheme) if latest else Scheme.UK


def set_unit_scheme(user: User, scheme: Scheme) -> None:
    ADMINISTRATORS.require(user)
    with writing():
        if scheme != unit_scheme():
            SchemeChoice.objects.create(scheme=scheme)
            record(user, "grades.set", scheme=scheme)


def meaning_of(grade: str, model: Model) -> GradeMeaning | None:
    """``None`` for a grade of the model's own."""
    return next((codes[grade] for codes in _schemes_in(model).values() if grade in codes), None)


def offered_grades(model: Model) -> dict[str, GradeMeaning | None]:
    """The model's grades, less those of any scheme that it has beside the unit's."""
    schemes = _schemes_in(model)
    meanings = {grade: meaning for codes in schemes.values() for grade, meaning in codes.items()}
    chosen = schemes.get(unit_scheme(), meanings) if len(schemes) > 1 else meanings
    return {grade: meanings.get(grade) for grade in model.grades if grade in chosen or grade not in meanings}


def _schemes_in(model: Model) -> dict[Scheme, dict[str, GradeMeaning]]:
    """A model that has only a few such codes may well mean something else by them."""
    return {
        scheme: codes
        for scheme, codes in _SCHEMES.items()
        if len(codes.keys() & model.grades.keys()) > len(codes) / 2
    }
