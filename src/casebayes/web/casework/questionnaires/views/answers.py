from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from casebayes.model import Model
from casebayes.reporting.quantities import counted
from casebayes.web.cases.models import Case
from casebayes.web.casework.questionnaires import questions
from casebayes.web.casework.questionnaires.answer_form import SOURCE_FIELDS, UNSURE, AnswerForm
from casebayes.web.casework.questionnaires.models import Appraisal, Instrument
from casebayes.web.casework.questionnaires.sittings import Sitting, save_answers
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of


def overview(request: SignedInRequest, case: Case) -> HttpResponse:
    model = live_version(case.model_id).definition
    record(request.user, "questionnaire.read", case)
    appraisals = Appraisal.objects.filter(case=case).select_related("version__instrument", "author")
    context = {
        "case": case,
        "model": model,
        "questionnaires": {
            name: _latest_answers(case, model, signals)
            for name, signals in questions.questionnaires_of(model).items()
        },
        "instruments": [instrument.newest for instrument in Instrument.objects.filter(retired=False)],
        "appraisals": page_of(request, appraisals.order_by("-date", "-pk"), 20),
    }
    return render(request, "questionnaires/overview.html", context)


def answer(request: SignedInRequest, case: Case, name: str) -> HttpResponse:
    model = live_version(case.model_id).definition
    if not (signals := questions.questionnaires_of(model).get(name)):
        raise Http404
    form = AnswerForm(posted(request), model, signals)
    if form.is_valid():
        with errors_shown_on(form):
            source = {field: form.cleaned_data[field] for field in SOURCE_FIELDS}
            _tell(request, name, save_answers(request.user, case, form.values, **source))
            return redirect("questionnaires:list", case.pk)
    record(request.user, "questionnaire.read", case)
    context = {"case": case, "name": name, "form": form, "unsure": UNSURE, "model": model}
    context["state"] = _latest_answers(case, model, signals)
    return render(request, "questionnaires/answer.html", context)


def _tell(request: SignedInRequest, name: str, sitting: Sitting) -> None:
    told = [
        sitting.added and f"recorded as {counted(sitting.added, 'report')}",
        sitting.completed and f"added to {counted(sitting.completed, 'earlier answer')} of yours",
        sitting.repeated and f"left out {counted(sitting.repeated, 'answer')} that you had given already",
    ]
    messages.success(request, f"{name}: {'; '.join(words for words in told if words)}.")
    if sitting.contradicted:
        messages.warning(
            request,
            f"You gave {counted(sitting.contradicted, 'question')} another answer before: both now stand. "
            "If the first was a mistake, withdraw it on the timeline.",
        )


def _latest_answers(case: Case, model: Model, signals: list[str]) -> dict[str, Any]:
    standing = case.reports.filter(signal__in=signals, withdrawn=None).order_by("date", "pk")
    latest = {row["signal"]: row for row in standing.values("signal", "value", "date", "grade")}
    answered = [
        {
            **row,
            "words": questions.answer_words(model, signal, row["value"]),
            "together": questions.looked_up(model, signal, row["value"]),
        }
        for signal in signals
        if (row := latest.get(signal))
    ]
    return {"answered": answered, "unknown": len(signals) - len(answered), "several": len(signals) > 1}
