"""Trying out changes to a case. Nothing is saved."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils import timezone
from django.utils.html import format_html_join

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.casework.casefile.forms.rows import FACT, SignalForm, sort_of
from casebayes.web.casework.casefile.forms.sources import grade_choices
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.services.what_if import suppose
from casebayes.web.casework.casefile.views.pages import problems_in, problems_with, show
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of

_ROWS_A_PAGE = 100


class PaceForm(forms.Form):
    pace = forms.FloatField(
        help_text="2 is twice as fast as the model has it, and 0.5 half as fast.", required=False
    )


@shows_figures
def what_if(request: SignedInRequest, case: Case) -> HttpResponse:
    snapshot = CaseSnapshot(case)
    model = snapshot.version.definition
    standing = snapshot.standing.exclude(signal__in=SPELL_SIGNALS).order_by("-date", "-pk")
    page = page_of(request, standing, _ROWS_A_PAGE)
    form = SignalForm(model, FACT, None, {})
    form.fields["signal"].required = False
    return show(
        request,
        case,
        "what_if",
        model=model,
        page=page,
        rows=[(report, getattr(sort_of(model, report.signal), "graded", False)) for report in page],
        # Drawn once and reused, since a widget for each row would take longer than the engine.
        grades=format_html_join("", '<option value="{}">{}</option>', grade_choices(model)),
        form=form,
        pace_form=PaceForm(),
        supposed=suppose(case),
    )


@shows_figures
def answer(request: SignedInRequest, case: Case) -> HttpResponse:
    snapshot, data = CaseSnapshot(case), request.POST
    form, pace = SignalForm(snapshot.version.definition, FACT, data, {}), PaceForm(data)
    asked = [form, pace] if data.get("signal") else [pace]
    if problems := [problem for each in asked for problem in problems_with(each)]:
        return show(request, case, "parts/preview", problems=problems)
    rows: list[dict[str, Any]] = [form.cells()] if form in asked else []
    if (factor := pace.cleaned_data["pace"]) is not None:
        rows.append({"date": timezone.localdate(), "signal": "adjust:pace", "value": str(factor)})
    ids = list(snapshot.standing.exclude(signal__in=SPELL_SIGNALS).values_list("pk", flat=True))
    without = [pk for pk in ids if f"without-{pk}" in data]
    grades = {pk: str(grade) for pk in ids if (grade := data.get(f"grade-{pk}"))}
    try:
        supposed = suppose(case, without=without, grades=grades, rows=rows)
    except InputError as error:
        return show(request, case, "parts/preview", problems=problems_in(error))
    return show(request, case, "parts/preview", supposed=supposed)
