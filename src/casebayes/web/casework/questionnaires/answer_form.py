"""The form of one of the model's questionnaires."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from casebayes.model import Model
from casebayes.web.cases.models import Nature
from casebayes.web.casework.casefile.forms.sources import grade_field, handling_field, nature_field
from casebayes.web.casework.questionnaires.questions import SignalQuestion, questions_on
from casebayes.web.core.site.forms import DateField, percentages_fault, prose

# No level's name can hold a colon.
UNSURE = ":unsure"
SOURCE_FIELDS = ("date", "grade", "origin", "handling", "nature", "note")


class AnswerForm(forms.Form):
    date = DateField(label="Date that the answers describe", initial=timezone.localdate)
    grade = forms.ChoiceField()
    origin = forms.CharField(
        required=False, max_length=200, help_text="Where this first came from, such as an interview’s number."
    )
    handling = handling_field()
    nature = nature_field(Nature.OPINION)
    note = prose("Note", required=False)

    def __init__(self, data: QueryDict | None, model: Model, signals: list[str]) -> None:
        super().__init__(data)
        self.fields["grade"] = grade_field(model, "How far the source can be trusted.")
        # Fields carry their signal's name, so that a new model version cannot shift an answer to another.
        self.questions = {
            f"{signal}:{axis}": question
            for signal in signals
            for axis, question in enumerate(questions_on(model, signal))
        }
        self.values: dict[str, str] = {}
        for name, question in self.questions.items():
            self.fields.update(_fields(name, question))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each question's field, with its options and their boxes for shares."""
        for name, question in self.questions.items():
            options = [
                (answer, words, self[f"{name}:{answer}"] if question.takes_shares else None)
                for answer, words in question.options.items()
            ]
            yield {"field": self[name], "options": options, "takes_shares": question.takes_shares}

    def source_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SOURCE_FIELDS]

    def clean(self) -> None:
        for name, question in self.questions.items():
            answer = self.cleaned_data.get(name)
            if answer == UNSURE:
                answer = self._shares(name, question)
            if answer not in (None, ""):
                self.values[question.signal] = f"{self.values.get(question.signal, '')} {answer}".strip()

    def _shares(self, name: str, question: SignalQuestion) -> str:
        shares = {answer: self.cleaned_data.get(f"{name}:{answer}") for answer in question.options}
        if fault := percentages_fault(filter(None, shares.values())):
            self.add_error(name, fault)
        return " ".join(f"{answer}={share:f}%" for answer, share in shares.items() if share)


def _fields(name: str, question: SignalQuestion) -> dict[str, forms.Field]:
    about: dict[str, Any] = {"label": question.label, "help_text": question.hint, "required": False}
    if not question.options:
        return {name: forms.DecimalField(max_digits=20, **about)}
    choices = [*question.options.items(), *[(UNSURE, "Unsure")] * question.takes_shares]
    fields: dict[str, forms.Field] = {name: forms.ChoiceField(choices=choices, **about)}
    for answer, words in question.options.items() if question.takes_shares else ():
        label = f"Per cent for “{words}”"
        fields[f"{name}:{answer}"] = forms.DecimalField(
            label=label,
            required=False,
            min_value=0,
            max_value=100,
            decimal_places=2,
            widget=forms.NumberInput({"aria-label": label, "step": "any"}),
        )
    return fields
