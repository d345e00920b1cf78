"""Adding, correcting and withdrawing the rows that a figure rests on."""

from functools import partial

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from casebayes.errors import InputError
from casebayes.model import Model
from casebayes.reporting.quantities import counted, percent
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.reports import (
    add_report,
    check_report,
    correct_report,
    only_rewords_override,
)
from casebayes.web.cases.services.retellings import retellings_of, withdraw_with_retellings
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.casework.casefile.forms import rows
from casebayes.web.casework.casefile.forms.records import WithdrawalForm
from casebayes.web.casework.casefile.forms.rows import CorrectionForm, RowForm, RowKind, SignalForm, sort_of
from casebayes.web.casework.casefile.forms.sources import known_origins
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.services.what_if import likely_duplicates, suppose
from casebayes.web.casework.casefile.views.pages import (
    confirmed,
    done,
    problems_in,
    problems_with,
    saved,
    show,
)
from casebayes.web.casework.drafts.pages import resumed
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import figures_hidden
from casebayes.web.core.routing import SignedInRequest, View
from casebayes.web.core.site.forms import posted

_MOST_DUPLICATES = 5
_MOST_VERSIONS = 50


def first_choices(request: SignedInRequest) -> dict[str, object]:
    """The signal and value that a draft or a link has chosen. A row's fields depend on its signal."""
    chosen = resumed(request) or request.GET
    return {name: chosen[name] for name in ("signal", "value") if name in chosen}


def adding(sort: RowKind) -> View:
    def add(request: SignedInRequest, case: Case) -> HttpResponse:
        form = RowForm(_model(case), sort, posted(request), first_choices(request))
        if "preview" in request.POST:
            return preview(request, case, form)

        def save(**_: object) -> None:
            add_report(request.user, case, **form.cells())

        # An override replaces the evidence before it, so its author must have seen all of that.
        if confirmed(form, case, save) if sort is rows.OVERRIDE else saved(form, save):
            following = request.resolver_match if "another" in request.POST else None
            route = following.view_name if following else "casework:case"
            return done(request, case, f"The {sort.noun} was saved.", route)
        return _form_page(request, case, form, heading=sort.heading)

    # An override, a judgement or an adjustment is an answer to the figure.
    return shows_figures(add) if sort.reasoned else add


def correct(request: SignedInRequest, case: Case, report_id: int) -> HttpResponse:
    report, model = get_object_or_404(case.reports, pk=report_id), _model(case)
    if not (sort := sort_of(model, report.signal)):
        raise Http404
    form = CorrectionForm(model, sort, posted(request), report, resumed(request).get("signal"))
    if sort is rows.OPTION and (policy := case.model.policy):
        form.offer_options({name: option.label for name, option in policy.options.items()})
    if "preview" in request.POST:
        return preview(request, case, form, report)

    def save(reason: str, **_: object) -> None:
        correct_report(request.user, report, reason, **form.cells())

    if confirmed(form, case, save) if sort is rows.OVERRIDE else saved(form, save):
        return done(
            request, case, f"The {sort.noun} was corrected. The earlier version stays on the timeline."
        )
    return _form_page(request, case, form, heading=f"Correct this {sort.noun}", report=report)


def withdraw(request: SignedInRequest, case: Case, report_id: int) -> HttpResponse:
    report, model = get_object_or_404(case.reports, pk=report_id), _model(case)
    if not (sort := sort_of(model, report.signal)):
        raise Http404
    retellings = retellings_of(report)
    form, is_preview = WithdrawalForm(posted(request), retellings), "preview" in request.POST
    ticked = [each.pk for each in retellings if str(each.pk) in request.POST.getlist("retellings")]
    if not is_preview and saved(form, partial(withdraw_with_retellings, request.user, report)):
        others = f", with {counted(len(ticked), 'retelling')}" if ticked else ""
        return done(request, case, f"The {sort.noun} was withdrawn{others}. It stays on the timeline.")
    supposed = suppose(case, without=[report.pk, *ticked])
    template = "parts/preview" if is_preview else "withdraw"
    return show(request, case, template, form=form, report=report, sort=sort, model=model, supposed=supposed)


def report_page(request: SignedInRequest, case: Case, report_id: int) -> HttpResponse:
    """One row, with the versions that it corrected and those that corrected it."""
    snapshot = CaseSnapshot(case)
    report = get_object_or_404(snapshot.reports, pk=report_id)
    versions = [report]
    while len(versions) < _MOST_VERSIONS and (later := snapshot.reports.filter(corrects=versions[0]).first()):
        versions.insert(0, later)
    while len(versions) < _MOST_VERSIONS and (earlier := versions[-1].corrects):
        versions.append(earlier)
    return show(
        request, case, "report", snapshot=snapshot, model=snapshot.version.definition, versions=versions
    )


def value_fields(request: SignedInRequest, case: Case) -> HttpResponse:
    """The fields for the signal that has just been chosen."""
    model, signal = _model(case), request.GET.get("signal", "")
    form = SignalForm(model, sort_of(model, signal) or rows.REPORT, None, {"signal": signal})
    response = render(request, "casework/parts/value_fields.html", {"form": form})
    response["HX-Trigger-After-Settle"] = "fields-changed"
    return response


def _model(case: Case) -> Model:
    return live_version(case.model_id).definition


def _form_page(request: SignedInRequest, case: Case, form: RowForm, **context: object) -> HttpResponse:
    if form.sort is rows.OVERRIDE and not figures_hidden(request.user):
        states = assess_case(case).result.states
        for field, share in zip(form.value_fields, states.values(), strict=False):
            field.help_text = f"Now {percent(share)}"
    watches = CaseSnapshot(case).watches if form.sort is rows.WATCH else []
    return show(
        request,
        case,
        "row",
        form=form,
        model=form.model,
        origins=known_origins(case),
        watches=watches,
        **context,
    )


def preview(
    request: SignedInRequest, case: Case, form: RowForm, replaced: Report | None = None
) -> HttpResponse:
    """What saving the form would do. The reasons need not have been typed yet."""
    for name in form.fields.keys() & {"note", "reason"}:
        form.fields[name].required = False
    if not form.is_valid():
        begun = any(field.data for field in form.value_fields)
        return show(request, case, "parts/preview", problems=problems_with(form) if begun else [])
    cells, without = form.cells() | {"note": "Not saved."}, [replaced.pk] if replaced else []
    try:
        value = check_report(request.user, case, **cells).frame["value"][0]
        if replaced and only_rewords_override(replaced, cells | {"value": value}):
            supposed = suppose(case)
        else:
            supposed = suppose(case, without=without, rows=[cells, *form.implied_rows()])
    except InputError as error:
        return show(request, case, "parts/preview", problems=problems_in(error))
    alike = likely_duplicates(case, cells["signal"], value, form.cleaned_data["date"]).exclude(pk__in=without)
    duplicates = alike[:_MOST_DUPLICATES] if form.sort is rows.REPORT else []
    return show(request, case, "parts/preview", model=form.model, supposed=supposed, duplicates=duplicates)
