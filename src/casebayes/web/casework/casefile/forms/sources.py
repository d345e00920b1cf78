"""The fields that say how far a report or a note is believed, and who may be told of it."""

from collections import defaultdict
from itertools import chain
from typing import Any

from django import forms

from casebayes.model import Model
from casebayes.web.cases.grades import meaning_of, offered_grades
from casebayes.web.cases.models import Case, Handling, Nature

_MOST_ORIGINS = 200


class GradeField(forms.ChoiceField):
    """Offers the unit's scheme, and takes any grade of the model: the scheme may change under a page."""

    def __init__(self, model: Model, hint: str, held: str) -> None:
        self._grades = model.grades
        offered = offered_grades(model)
        if held in model.grades:
            offered.setdefault(held, None)
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for grade, meaning in offered.items():
            groups[meaning.source if meaning else "Other grades"].append(_grade_choice(grade, model))
        ungraded = ("", f"Not graded ({model.default_credibility:.0%} credible)")
        choices: list[Any] = list(groups.items()) if len(groups) > 1 else list(chain(*groups.values()))
        super().__init__(choices=[ungraded, *choices], help_text=hint, required=False)

    def valid_value(self, value: str) -> bool:
        return value in self._grades


def grade_choices(model: Model) -> list[tuple[str, str]]:
    return [_grade_choice(grade, model) for grade in offered_grades(model)]


def grade_field(model: Model, hint: str = "", held: str = "") -> forms.ChoiceField:
    """``held`` is the grade of a report that is being corrected. It is offered whatever its scheme."""
    return GradeField(model, hint, held)


def _grade_choice(grade: str, model: Model) -> tuple[str, str]:
    credible, meaning = f"{model.grades[grade]:.0%} credible", meaning_of(grade, model)
    return grade, f"{meaning} ({grade}, {credible})" if meaning else f"{grade} ({credible})"


def known_origins(case: Case) -> list[str]:
    """To suggest as one is typed, since a retelling counts once only if its origin is spelt alike."""
    origins = case.reports.exclude(origin="").order_by("origin").values_list("origin", flat=True)
    return list(origins.distinct()[:_MOST_ORIGINS])


def handling_field() -> forms.ChoiceField:
    return forms.ChoiceField(label="Handling code", choices=Handling.choices, initial=Handling.CONDITIONS)


def nature_field(usual: Nature | None = None) -> forms.ChoiceField:
    """With no ``usual`` answer, it may be left unsaid."""
    choices = Nature.choices if usual else [("", "Not said"), *Nature.choices]
    return forms.ChoiceField(label="Fact or opinion", choices=choices, initial=usual, required=bool(usual))
