"""A form whose questions come and go with its choices, and whose answers are a library call's arguments."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from django import forms

from casebayes.errors import InputError
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.reading import for_a_page


@dataclass(frozen=True)
class Ask:
    """One question. It is put only ``when`` each choice named has one of the values given.

    Its answer is the ``argument`` of its own name, unless it names another. Several answers for one
    argument make a tuple, and those of ``NOT_PASSED`` only steer the form.
    """

    name: str
    box: forms.Field
    when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    argument: str = ""


NOT_PASSED = "-"


@dataclass(frozen=True)
class Part:
    """Questions under a heading. A ``folded`` part is closed until it is wanted."""

    title: str
    asks: Sequence[Ask]
    folded: bool = False


def choice(name: str, label: str, options: Mapping[str, str], **when: Sequence[str]) -> Ask:
    box = forms.ChoiceField(label=label, choices=list(options.items()), initial=next(iter(options)))
    return Ask(name, box, when, NOT_PASSED)


class Sheet(forms.Form):
    """Always bound: a question that ``data`` lacks has its initial answer."""

    def __init__(self, parts: Sequence[Part], data: Mapping[str, Any]) -> None:
        asks = [ask for part in parts for ask in part.asks]
        super().__init__({ask.name: data.get(ask.name, ask.box.initial) for ask in asks})
        self.parts = parts
        self.asked = [a for a in asks if all(self.data[name] in values for name, values in a.when.items())]
        self.fields.update({ask.name: deepcopy(ask.box) for ask in asks})

    def clean(self) -> None:
        for name in self.errors.keys() - {ask.name for ask in self.asked}:
            del self.errors[name]

    def arguments(self) -> dict[str, Any]:
        answers: dict[str, list[Any]] = {}
        for ask in self.asked:
            if ask.argument != NOT_PASSED and (answer := self.cleaned_data[ask.name]) not in (None, "", []):
                answers.setdefault(ask.argument or ask.name, []).append(answer)
        return {name: tuple(given) if len(given) > 1 else given[0] for name, given in answers.items()}

    @contextmanager
    def showing_faults(self) -> Iterator[None]:
        """Catch an ``InputError``, and put each fault beside the question whose argument it names."""
        try:
            yield
        except InputError as error:
            places = {ask.argument or ask.name: ask.name for ask in reversed(self.asked)}
            if not error.faults or any(fault.where not in places for fault in error.faults):
                self.add_error(None, str(for_a_page(error)))
                return
            for fault in error.faults:
                self.add_error(places[fault.where], sentence_case(fault.problem) + ".")

    def laid_out(self) -> Iterator[dict[str, Any]]:
        for part in self.parts:
            rows = [
                {"field": self[ask.name], "when": json.dumps(ask.when), "asked": ask in self.asked}
                for ask in part.asks
            ]
            touched = any(
                ask.name in self.errors or (self.data[ask.name] or "") != (ask.box.initial or "")
                for ask in part.asks
            )
            yield {"title": part.title, "folded": part.folded, "open": touched, "rows": rows}
