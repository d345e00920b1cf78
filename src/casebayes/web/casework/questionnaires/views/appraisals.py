from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.assessment.report.labels import signal_label
from casebayes.model import Model
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.casefile.forms.records import ReasonForm
from casebayes.web.casework.questionnaires import changes, instruments
from casebayes.web.casework.questionnaires.appraisal_form import AppraisalForm
from casebayes.web.casework.questionnaires.models import Appraisal, InstrumentVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted

MOST_REPORTS_OFFERED = 200


def appraise(request: SignedInRequest, case: Case, version_id: int) -> HttpResponse:
    """The address names a version, so one that is uploaded meanwhile loses nobody's work."""
    version = get_object_or_404(InstrumentVersion, pk=version_id)
    last = changes.standing(case, version.instrument_id).first()
    last_time = {line.rating.item: line.now for line in changes.lines_of(last)} if last else {}
    form = AppraisalForm(posted(request), version.definition, _linkable(case), last_time)
    if form.is_valid():
        with errors_shown_on(form):
            given = form.cleaned_data
            saved = instruments.appraise(
                request.user,
                case,
                version,
                form.answers(),
                on=given["date"],
                reasoning=given["reasoning"],
                conclusion=given.get("conclusion", ""),
            )
            messages.success(request, "Saved. It does not change the model’s figure.")
            return redirect(saved)
    record(request.user, "questionnaire.read", case)
    context = {"case": case, "version": version, "form": form, "last": last}
    return render(request, "questionnaires/appraise.html", context)


def appraisal_page(request: SignedInRequest, case: Case, appraisal_id: int) -> HttpResponse:
    appraisal = get_object_or_404(_of(case), pk=appraisal_id)
    record(request.user, "appraisal.read", case, appraisal=appraisal)
    previous = changes.previous_to(appraisal)
    lines = changes.lines_of(appraisal, previous)
    context = {
        "case": case,
        "model": live_version(case.model_id).definition,
        "appraisal": appraisal,
        "previous": previous,
        "lines": lines,
        "critical": [line for line in lines if line.rating.critical],
        "changed": [line for line in lines if line.change],
        "dropped": changes.dropped_items(appraisal, previous),
        "may_withdraw": CASEWORKERS.admits(request.user) and not appraisal.withdrawn,
    }
    return render(request, "questionnaires/appraisal.html", context)


def withdraw(request: SignedInRequest, case: Case, appraisal_id: int) -> HttpResponse:
    appraisal, form = get_object_or_404(_of(case), pk=appraisal_id), ReasonForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            instruments.withdraw_appraisal(request.user, appraisal, form.cleaned_data["reason"])
            return redirect(appraisal)
    record(request.user, "appraisal.read", case, appraisal=appraisal)
    return render(
        request, "questionnaires/withdraw.html", {"case": case, "appraisal": appraisal, "form": form}
    )


def _of(case: Case) -> QuerySet[Appraisal]:
    return Appraisal.objects.filter(case=case).select_related("version__instrument", "author")


def _linkable(case: Case) -> dict[int, str]:
    model = live_version(case.model_id).definition
    reports = case.reports.filter(withdrawn=None).exclude(signal__in=(*SPELL_SIGNALS, "option"))
    offered = list(reports.order_by("-date", "-pk")[:MOST_REPORTS_OFFERED])
    return {report.pk: _words(report, model) for report in offered}


def _words(report: Report, model: Model) -> str:
    return f"{day(report.date)}. {signal_label(report.signal, model)}: {report.value}"
