"""Questions as a form, and its answers as changes to a draft's keys."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from django import forms
from django.http import QueryDict

from casebayes.errors import Fault
from casebayes.model.editing import as_written
from casebayes.model.names import spaced
from casebayes.model.schema import LARGEST
from casebayes.model.tomlfile import MAX_LABEL, Key
from casebayes.web.core.site.question_form import Ask, Fieldset, QuestionForm
from casebayes.web.modelling.workshop.elicitation.partial_model import (
    PartialModel,
    fault_in_words,
    lies_under,
)

Kind = Literal["text", "prose", "share", "number", "whole", "tick", "sure", "names", "one", "some"]

SURENESS: dict[float, str] = {
    3: "A guess",
    10: "Not very sure",
    30: "Fairly sure",
    100: "Sure",
    1000: "Very sure",
}
_KEYED = "keyed"
_PART_DEPTH = 1


@dataclass(frozen=True)
class Question:
    """``counted_in`` is what a weight counts, and ``unanswered`` what leaving it blank means."""

    key: Key
    kind: Kind
    label: str
    hint: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    counted_in: str = ""
    unanswered: str = ""


class AnswersForm(QuestionForm):
    """A field for each question, which starts at what the draft holds under the question's key."""

    def __init__(
        self, data: QueryDict | None, partial: PartialModel, groups: Sequence[Fieldset[Question]]
    ) -> None:
        self.partial, self.questions = partial, dict[str, Question]()
        fieldsets = [Fieldset(g.title, [*map(self._ask, g.asks)], g.hint, g.key) for g in groups]
        super().__init__(fieldsets, data)
        self.names = {ask.key: ask.name for ask in self.asks}

    def _ask(self, question: Question) -> Ask:
        name, box = f"q{len(self.questions)}", _field(question, self.partial.get(*question.key))
        self.questions[name], box.label, box.help_text = question, question.label, question.hint
        return Ask(name, box, key=question.key)

    def place(self, faults: Sequence[Fault]) -> list[Fault]:
        """Put a draft's faults beside the questions that they concern. Returns the others."""
        self.cleaned_data, elsewhere = {}, []
        for fault in faults:
            names = [ask.name for ask in self.asks if lies_under(fault, ask.key)]
            rows = [row.key for row in self.fieldsets if row.key and _concerns(fault, row.key)]
            if names:
                self.add_error(names[0], fault_in_words(fault))
            elif rows:
                self.fieldset_faults.setdefault(rows[0], []).append(fault_in_words(fault))
            else:
                elsewhere.append(fault)
        return elsewhere

    def answered(self) -> dict[str, Any]:
        """The draft with each valid answer that was changed. Other numbers keep all their digits."""
        data = copy.deepcopy(self.partial.data)
        lists: dict[Key, None] = {}
        for name in self.changed_data:
            if name in self.cleaned_data:
                question = self.questions[name]
                *start, last = question.key
                if isinstance(last, int):
                    lists[tuple(start)] = None
                else:
                    _put(data, question.key, _value(question, self.cleaned_data[name]))
        for key in lists:
            entries = [
                _value(question, self.cleaned_data.get(name))
                if name in self.changed_data
                else self.partial.get(*question.key)
                for name, question in self.questions.items()
                if question.key[:-1] == key
            ]
            blank = all(entry is None for entry in entries)
            _put(data, key, None if blank else [entry or 0 for entry in entries])
        return data


def _concerns(fault: Fault, key: Key) -> bool:
    # A section's own faults are those of its priors; each part has a page for the rest.
    return fault.key == key if len(key) == 1 else lies_under(fault, key)


def _put(table: Any, key: Key, value: object, depth: int = 0) -> None:
    """Set a key, or remove it along with any table, other than a whole part, that this leaves empty."""
    name, rest = key[0], key[1:]
    if rest:
        if isinstance(table, dict) and not isinstance(
            table.get(name), list if isinstance(rest[0], int) else dict
        ):
            table[name] = {}
        _put(table[name], rest, value, depth + 1)
        if table[name] == {} and depth != _PART_DEPTH:
            del table[name]
    elif value is not None:
        table[name] = value
    elif isinstance(table, dict):
        table.pop(name, None)


def _value(question: Question, answer: Any) -> Any:
    if answer is None or answer is False or answer in ("", []):
        return None
    match question.kind:
        case "share":
            return as_share(answer)
        case "number" | "sure":
            return as_written(float(answer))
        case "names":
            return split_names(answer)
        case "prose":
            return answer.replace("\r\n", "\n")
    return answer


def as_share(out_of_100: float) -> float:
    return float(f"{out_of_100 / 100:.12g}")


def split_names(text: str) -> list[str]:
    return ["_".join(name.split()) for name in text.split(",") if name.strip()]


class _Prose(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        return str(initial or "").split() != str(data or "").split()


def _field(question: Question, value: Any) -> forms.Field:
    number = value if type(value) in (int, float) and abs(value) <= LARGEST else None
    text, listed = value if isinstance(value, str) else "", value if isinstance(value, list) else []
    match question.kind:
        case "text":
            return _Prose(required=False, initial=text, max_length=MAX_LABEL)
        case "prose":
            return _Prose(required=False, initial=text, max_length=4000, widget=forms.Textarea)
        case "share":
            share = None if number is None else as_written(float(f"{100 * number:.12g}"))
            return forms.FloatField(required=False, initial=share, min_value=0, max_value=100)
        case "number":
            return forms.FloatField(required=False, initial=number, min_value=-LARGEST, max_value=LARGEST)
        case "whole":
            return forms.IntegerField(required=False, initial=number, min_value=0, max_value=int(LARGEST))
        case "tick":
            return forms.BooleanField(required=False, initial=value is True)
        case "names":
            names = ", ".join(spaced(str(name)) for name in listed)
            return forms.CharField(required=False, initial=names, max_length=10_000)
        case "one":
            return forms.ChoiceField(initial=text, choices=question.choices.items())
        case "some":
            boxes, choices = forms.CheckboxSelectMultiple, question.choices.items()
            return forms.MultipleChoiceField(required=False, initial=listed, choices=choices, widget=boxes)
    return _sureness(question, _KEYED if isinstance(value, dict) else number)


def _sureness(question: Question, held: str | float | None) -> forms.Field:
    weights: dict[float, str] = {**SURENESS}
    choices = {"": question.unanswered}
    if isinstance(held, str):
        choices[held] = "It varies, as set in the file"
    elif held is not None:
        weights.setdefault(held, "As set")
    for weight, words in sorted(weights.items()):
        choices[str(as_written(weight))] = (
            f"{words}: as if I had seen {as_written(weight):,} {question.counted_in}"
        )
    initial = held if isinstance(held, str) else "" if held is None else str(as_written(held))
    return forms.ChoiceField(required=False, initial=initial, choices=choices.items())
