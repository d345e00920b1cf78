"""A form built from a list of questions, whose answers are a function's arguments or a TOML file's keys."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import Parameter
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from django import forms
from django.conf import settings

from casebayes.errors import InputError
from casebayes.frontends.params import Param
from casebayes.model.tomlfile import Key
from casebayes.reporting.text import sentence_case
from casebayes.web.core.site.forms import DateField
from casebayes.web.core.site.reading import for_a_page

NOT_PASSED = "-"

Asked = TypeVar("Asked")


@dataclass(frozen=True)
class Ask:
    """One question. It is put only ``when`` each choice named has one of the values given.

    Its answer is the ``argument`` of its own name, unless it names another. Several answers for one
    argument make a tuple, and those of ``NOT_PASSED`` only steer the form. In a form that edits a
    file, the answer is the value at ``key``.
    """

    name: str
    box: forms.Field
    when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    argument: str = ""
    key: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Fieldset(Generic[Asked]):
    """Questions under a heading. One that is ``folded`` is closed until it is wanted.

    One with a ``key`` holds the entries of that table of a file, such as shares that must add up.
    """

    title: str
    asks: Sequence[Asked]
    hint: str = ""
    key: Key = ()
    folded: bool = False


def choice(name: str, label: str, options: Mapping[str, str], **when: Sequence[str]) -> Ask:
    """A question that decides which others are put."""
    box = forms.ChoiceField(label=label, choices=list(options.items()), initial=next(iter(options)))
    return Ask(name, box, when, NOT_PASSED)


def text_box(label: str, hint: str = "") -> forms.Field:
    return forms.CharField(label=label, help_text=hint, required=False, max_length=1000)


def field_for(parameter: Parameter, param: Param) -> forms.Field:
    """The field for one of a function's ``declared`` parameters, starting at its default."""
    words: dict[str, Any] = {"label": param.label, "help_text": param.hint}
    initial = settings.HORIZON_DAYS if parameter.name == "horizon" else parameter.default
    if parameter.annotation is bool:
        return forms.BooleanField(**words, required=False, initial=initial)
    if parameter.annotation in (int, float):
        number = forms.IntegerField if parameter.annotation is int else forms.FloatField
        return number(**words, initial=initial, min_value=param.limits[0], max_value=param.limits[1])
    if param.metavar == "DATE":
        return DateField(**words, required=False)
    return text_box(param.label, param.hint)


class QuestionForm(forms.Form):
    """A question that ``data`` leaves out has its initial answer, unless it is a box left unticked."""

    def __init__(
        self, fieldsets: Sequence[Fieldset[Ask]], data: Any = None, files: Any = None, **more: Any
    ) -> None:
        self.fieldsets, self.asks = fieldsets, [ask for fieldset in fieldsets for ask in fieldset.asks]
        self.fieldset_faults: dict[Key, list[str]] = {}
        if data is not None:
            data = dict(data.items()) | {
                ask.name: ask.box.initial
                if ask.box.widget.value_omitted_from_data(data, {}, ask.name)
                else ask.box.widget.value_from_datadict(data, {}, ask.name)
                for ask in self.asks
            }
        super().__init__(data, files, **more)
        self.fields.update({ask.name: deepcopy(ask.box) for ask in self.asks})
        self.asked = list(filter(self._is_put, self.asks))

    def _is_put(self, ask: Ask) -> bool:
        return all(self[name].value() in values for name, values in ask.when.items())

    def clean(self) -> None:
        for ask in filterfalse(self._is_put, self.asks):
            self.errors.pop(ask.name, None)

    def arguments(self) -> dict[str, Any]:
        """The answers by argument. Blanks are left out, so that the function's own defaults hold."""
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
        except InputError as raised:
            error = for_a_page(raised)
            places = {ask.argument or ask.name: ask.name for ask in reversed(self.asked)}
            if not error.faults or any(fault.parameter not in places for fault in error.faults):
                self.add_error(None, str(error))
                return
            for fault in error.faults:
                self.add_error(places[str(fault.parameter)], sentence_case(fault.problem) + ".")

    def laid_out(self) -> Iterator[dict[str, Any]]:
        """Each fieldset for a template. It is open if any answer in it was changed or is at fault."""
        for fieldset in self.fieldsets:
            rows = [
                {"field": self[ask.name], "when": json.dumps(ask.when), "asked": self._is_put(ask)}
                for ask in fieldset.asks
            ]
            touched = any(
                ask.name in self.errors or (self[ask.name].value() or "") != (ask.box.initial or "")
                for ask in fieldset.asks
            )
            faults = self.fieldset_faults.get(fieldset.key)
            yield vars(fieldset) | {"open": touched, "rows": rows, "faults": faults}
