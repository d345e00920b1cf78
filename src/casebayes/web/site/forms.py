"""How every form looks, and how the services' errors reach its fields."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django import forms
from django.db.models import Model
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from casebayes.errors import InputError

M = TypeVar("M", bound=Model)

# How to read a file, wherever one is uploaded.
DATE_ORDERS = {"": "Work it out", "dmy": "Day first", "mdy": "Month first"}
DECIMAL_MARKS = {"": "Work it out", ".": "Point (1.5)", ",": "Comma (1,5)"}


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class DateField(forms.DateField):
    """A date with the browser's own picker."""

    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})


class SeveralField(forms.ModelMultipleChoiceField[M]):
    """Any number of stored things. Django's own field lets SQLite choke on a huge id."""

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:
            raise forms.ValidationError("Choose from the list.") from None


class OnceForm(forms.Form):
    """A form that can tell when it has been sent twice, as by a double click."""

    token = forms.CharField(
        widget=forms.HiddenInput, initial=secrets.token_hex, required=False, max_length=64
    )

    @property
    def key(self) -> str:
        """The same for a form that is sent twice, and for nothing else."""
        answers = self.cleaned_data | {"token": self.cleaned_data["token"] or secrets.token_hex()}
        return hashlib.sha256(repr(answers).encode()).hexdigest()[:32]


def number_in(query: QueryDict, name: str) -> int | None:
    """A whole number that is small enough for any column, or ``None``."""
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data: ``None`` until it has been sent."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Catch an ``InputError``, and put each fault beside the field that it names, or else at the top."""
    try:
        yield
    except InputError as error:
        if not error.faults:
            form.add_error(None, error.summary)
        for fault in error.faults:
            name = fault.where.rpartition(", ")[2]
            sentence = fault.problem[:1].upper() + fault.problem[1:]
            if name in form.fields:
                form.add_error(name, sentence)
            else:
                form.add_error(None, str(fault) if fault.row is None else sentence)
