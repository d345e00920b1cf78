"""Adopting a plan, and the plans that have been adopted."""

from dataclasses import replace
from operator import attrgetter

from django.contrib import messages
from django.db.models import Count, F, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from casebayes.decision.report.pack import shortened, with_names
from casebayes.decision.report.plan import panel_section
from casebayes.decision.report.wording import caution
from casebayes.model.names import spaced
from casebayes.reporting.document import Document, Notice, Table, to_pdf, without
from casebayes.reporting.text import sentence_case
from casebayes.tables import table_bytes
from casebayes.web.cases.attention import ReasonKind
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import Team
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted, retype
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.forms.planning import AdoptionForm, PlanDissentForm
from casebayes.web.panel.services import adoption
from casebayes.web.panel.services.agenda import agenda_items
from casebayes.web.panel.services.archive import RestoredPlan, restore, visible_plans
from casebayes.web.panel.services.minutes import visible_meetings
from casebayes.web.panel.services.proposals import gather, team_cases
from casebayes.web.panel.views.common import CaseLinks, page, team_view
from casebayes.web.panel.views.proposal import attempt

_MOST_DISSENTS = 20
_MOST_ON_A_PAGE, _MOST_IN_A_PDF = 100, 1_000
_PART_ONLY = Notice(
    "Some of its cases have since been erased, or moved to where you cannot see them. The figures here "
    "cover only the cases shown.",
    "Part of the plan",
)


@shows_figures
@team_view
def adopt(request: SignedInRequest, team: Team) -> HttpResponse:
    user, data = request.user, posted(request)
    inputs, links = gather(user, team), CaseLinks(user, team)
    plan, problem = attempt(inputs)
    adding = bool(data and "add_dissent" in data)
    form = AdoptionForm(data, len(plan.panel) + len(inputs.without_policy) if plan else 0)
    shown = sum(f"dissent{number}-by" in (data or ()) for number in range(_MOST_DISSENTS))
    dissents = [
        PlanDissentForm(data, prefix=f"dissent{number}", empty_permitted=True, use_required_attribute=False)
        for number in range(min(max(shown + adding, 1), _MOST_DISSENTS))
    ]
    if adding:
        form.errors.clear()
    elif plan and form.is_valid():
        views = [_view_in(dissent, request, team) for dissent in dissents if dissent.has_changed()]
        if all(views):
            with errors_shown_on(form):
                stored = adoption.adopt(user, team, form.cleaned_data["seal"], list(filter(None, views)))
                messages.success(request, "The plan is adopted, and its options are in force.")
                return redirect("panel:plan", stored.pk)
    context: dict[str, object] = {"form": form, "dissents": dissents, "plan": plan, "problem": problem}
    if plan:
        labels = plan.labels
        if not adding:
            form.initial["seal"] = seal = inputs.seal(plan)
            if form.data.get("seal", seal) != seal:
                # What they confirmed was another plan.
                retype(form, {"considered": ""})
                if not form.non_field_errors():
                    form.add_error(None, adoption.PlanChangedError().summary)
            retype(form, {"seal": seal})
        moves = adoption.changes_of_course(inputs, plan)
        rows = [
            [case, labels.get(was, sentence_case(spaced(was or ""))), labels[option]]
            for case, option in moves.items()
            for was in [inputs.in_force(case)]
        ]
        columns = {"case": "Case", "before": "In force now", "after": "Once adopted"}
        table = [Table.keyed("moves", columns, rows)] if rows else []
        context |= {
            "caution": caution(plan.illustrative, plan.provenance),
            "has_moved": data is None and request.GET.get("seen") not in (None, inputs.seal(plan)),
            "moves": links(table, _MOST_ON_A_PAGE, rule=True),
            "referred": links(panel_section(plan), _MOST_ON_A_PAGE, rule=True),
            "outside": [
                link for link, _ in links.cells(c.reference for c in inputs.without_policy[:100]).values()
            ],
            "outside_count": len(inputs.without_policy),
        }
    escalated = agenda_items(
        user, list(adoption.unanswered_escalations(user, team).values_list("pk", flat=True))
    )
    context["escalated"] = [
        (item.case, [each for each in item.reasons if each.kind == ReasonKind.ESCALATION])
        for item in escalated
    ]
    links.shown |= {item.case.pk for item in escalated}
    record(user, "panel.read", sorted(links.shown), team=team)
    return page(request, "adopt", "proposal", team=team, **context)


def _view_in(form: PlanDissentForm, request: SignedInRequest, team: Team) -> adoption.DissentingView | None:
    if form.is_valid():
        with errors_shown_on(form):
            view = adoption.DissentingView(**form.cleaned_data)
            adoption.dissent_row(team_cases(request.user, team), view)
            return view
    return None


def plans(request: SignedInRequest) -> HttpResponse:
    seen = Q(dissents__case=None) | Q(dissents__case__in=visible_cases(request.user))
    every = visible_plans(request.user).defer("figures").annotate(dissent=Count("dissents", filter=seen))
    meetings = visible_meetings(request.user).annotate(created_at=F("started_at"))
    records = sorted([*meetings, *every], key=attrgetter("created_at"), reverse=True)
    return page(request, "plans", "plans", page=page_of(request, records))


@shows_figures
def plan(request: SignedInRequest, plan_id: int) -> HttpResponse:
    restored, links = _restored(request, plan_id), CaseLinks(request.user)
    blocks = links(_document(restored).blocks, _MOST_ON_A_PAGE // 2)
    record(request.user, "panel.read_plan", sorted(restored.case_ids.values()), plan=restored.stored)
    policies = restored.stored.policies.select_related("model").defer("text")
    context = {"stored": restored.stored, "plan": restored.plan, "blocks": blocks, "policies": policies}
    return page(request, "plan", "plans", **context)


@shows_figures
def plan_pdf(request: SignedInRequest, plan_id: int) -> HttpResponseBase:
    restored = _exported(request, plan_id)
    names = visible_cases(request.user).filter(plan_entries__plan=restored.stored)
    document = _document(restored)
    blocks = with_names(document.blocks, dict(names.values_list("reference", "subject__name")))
    titled = replace(
        document, title=f"{document.title}: {restored.stored.team}", blocks=shortened(blocks, _MOST_IN_A_PDF)
    )
    return download(to_pdf(titled), f"plan-{restored.stored.adopted_on}.pdf")


@shows_figures
def plan_table(request: SignedInRequest, plan_id: int) -> HttpResponseBase:
    restored = _exported(request, plan_id)
    return download(table_bytes(restored.plan.to_polars(), "csv"), f"plan-{restored.stored.adopted_on}.csv")


def _restored(request: SignedInRequest, plan_id: int) -> RestoredPlan:
    return restore(request.user, get_object_or_404(visible_plans(request.user), pk=plan_id))


def _exported(request: SignedInRequest, plan_id: int) -> RestoredPlan:
    restored = _restored(request, plan_id)
    record(request.user, "panel.export_plan", sorted(restored.case_ids.values()), plan=restored.stored)
    return restored


def _document(restored: RestoredPlan) -> Document:
    document = restored.plan.to_document()
    # The opening summary speaks of the plan as a whole.
    return (
        document
        if restored.whole
        else replace(document, blocks=[_PART_ONLY, *without(document.blocks, "summary")])
    )
