"""The page on which supervisors keep the unit's case types and tags."""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.errors import InputError
from casebayes.web.cases.models import Label, Status
from casebayes.web.cases.services.labels import add_label, change_label
from casebayes.web.core.access import visible_cases
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted


class NameForm(forms.Form):
    name = forms.CharField(max_length=Label.LONGEST_NAME)


class NewLabelForm(NameForm):
    kind = forms.TypedChoiceField(
        label="Add it as", choices=Label.Kind.choices, coerce=Label.Kind, widget=forms.RadioSelect
    )


def labels(request: SignedInRequest) -> HttpResponse:
    form = NewLabelForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            messages.success(request, f"“{add_label(request.user, **form.cleaned_data)}” was added.")
            return redirect("supervision:labels")
    cases = visible_cases(request.user).exclude(status=Status.CLOSED).order_by()
    counts = {
        pk: n for link in ("case_type", "tags") for pk, n in cases.values_list(link).annotate(Count("pk"))
    }
    known = [(label, counts.get(label.pk, 0)) for label in Label.objects.order_by("retired", "folded_name")]
    types, tags = ([each for each in known if each[0].kind == kind] for kind in Label.Kind)
    lists = [
        ("Case types", "A case has one at most.", "case_type", types),
        ("Tags", "A case can have any number.", "tag", tags),
    ]
    return render(request, "supervision/labels.html", {"form": form, "lists": lists})


def rename_label(request: SignedInRequest, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, pk=label_id)
    form = NameForm(posted(request), initial={"name": label.name})
    if form.is_valid():
        with errors_shown_on(form):
            change_label(request.user, label, name=form.cleaned_data["name"])
            messages.success(request, "It was renamed.")
            return redirect("supervision:labels")
    return render(request, "supervision/rename_label.html", {"form": form, "label": label})


def retire_label(request: SignedInRequest, label_id: int) -> HttpResponse:
    label, retired = get_object_or_404(Label, pk=label_id), "restore" not in request.POST
    try:
        change_label(request.user, label, retired=retired)
        messages.success(request, f"“{label}” is {'retired' if retired else 'in use again'}.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("supervision:labels")
