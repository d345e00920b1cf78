"""How every form looks, the fields that many share, and how the services' errors reach its fields."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import Any, SupportsFloat, TypeVar

from django import forms
from django.db.models import Model
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.model.tomlfile import MAX_BYTES, decode
from casebayes.reporting.text import sentence_case
from casebayes.web.core.database import LONGEST_TEXT
from casebayes.web.core.dates import date_range_problem
from casebayes.web.core.site.reading import for_a_page

M = TypeVar("M", bound=Model)
_PERCENT_TOLERANCE = 1e-5


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class DateField(forms.DateField):
    """A date in the range that the engine reads, with the browser's own picker."""

    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if problem := date_range_problem(value):
            raise forms.ValidationError(f"{problem}.")


class PastDateField(DateField):
    """A date that is not in the future."""

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and value > timezone.localdate():
            raise forms.ValidationError("That date is in the future.")


class TomlFileField(forms.FileField):
    """A model, policy or instrument file. Cleans to its text, which is empty if none was sent."""

    def clean(self, data: Any, initial: Any = None) -> str:
        file = super().clean(data, initial)
        try:
            return decode(file.read(MAX_BYTES + 1), "The file") if file else ""
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class SeveralField(forms.ModelMultipleChoiceField[M]):
    """Any number of stored things. Django's own field lets SQLite choke on a huge id."""

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:
            raise forms.ValidationError("Choose from the list.") from None


def prose(
    label: str, hint: str = "", *, required: bool = True, longest: int = LONGEST_TEXT
) -> forms.CharField:
    return forms.CharField(
        label=label, help_text=hint, required=required, max_length=longest, widget=forms.Textarea
    )


def percentages_fault(percentages: Iterable[SupportsFloat]) -> str | None:
    """The error message if the percentages do not add up to 100."""
    total = math.fsum(percentages)
    if abs(total - 100) < _PERCENT_TOLERANCE:
        return None
    return f"The shares add up to {total:.8g}%. They must add up to 100%."


def retype(form: forms.BaseForm, values: Mapping[str, object]) -> None:
    """Change what a form that was sent will show, and so what it sends next."""
    data: Any = form.data
    form.data = data = data.copy()
    for name, value in values.items():
        data[name] = str(value)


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
    except InputError as raised:
        error = for_a_page(raised, {field.name: field.label for field in form})
        if not error.faults:
            form.add_error(None, error.summary)
        for fault in error.faults:
            sentence = sentence_case(fault.problem)
            if fault.field in form.fields:
                form.add_error(fault.field, sentence)
            else:
                form.add_error(None, str(fault) if fault.row is None else sentence)
