"""How every form looks, and how the services' errors reach its fields."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from casebayes.errors import InputError


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class DateField(forms.DateField):
    """A date with the browser's own picker."""

    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})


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
