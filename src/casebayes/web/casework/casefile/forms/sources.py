"""The fields that say how far a report or a note is believed, and who may be told of it."""

from django import forms

from casebayes.model import Model
from casebayes.web.cases.models import Handling, Nature


def grade_choices(model: Model) -> list[tuple[str, str]]:
    return [(grade, f"{grade} ({credibility:.0%} credible)") for grade, credibility in model.grades.items()]


def grade_field(model: Model, hint: str = "") -> forms.ChoiceField:
    ungraded = ("", f"Not graded ({model.default_credibility:.0%} credible)")
    return forms.ChoiceField(choices=[ungraded, *grade_choices(model)], help_text=hint, required=False)


def handling_field() -> forms.ChoiceField:
    return forms.ChoiceField(label="Handling code", choices=Handling.choices, initial=Handling.CONDITIONS)


def nature_field(usual: Nature | None = None) -> forms.ChoiceField:
    """With no ``usual`` answer, it may be left unsaid."""
    choices = Nature.choices if usual else [("", "Not said"), *Nature.choices]
    return forms.ChoiceField(label="Fact or opinion", choices=choices, initial=usual, required=bool(usual))
