"""A team's proposed plan: rulings on it, every case in it, and its budgets."""

from collections.abc import Collection

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from casebayes.decision.cases import weak_flags
from casebayes.decision.plan import Allocation, Pin
from casebayes.decision.report.plan import (
    TIE_RULE,
    budgets_section,
    changes_section,
    displaced_section,
    in_order,
    moves_text,
    near_misses_section,
    pins_section,
    status_section,
    totals_section,
)
from casebayes.decision.report.wording import amount, caution, panel_words, plain_number
from casebayes.errors import InputError, quote
from casebayes.model.names import spaced
from casebayes.reporting.document import Figure, Figures, without
from casebayes.reporting.text import sentence_case
from casebayes.web.cases.models import Case, reference_key
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.core.accounts.models import Team
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, number_in, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.forms.planning import BudgetsForm, RulingForm
from casebayes.web.panel.models import Ruling, own_budgets
from casebayes.web.panel.services.budgets import policy_budgets, set_budgets
from casebayes.web.panel.services.in_force import option_choices
from casebayes.web.panel.services.meetings import sitting
from casebayes.web.panel.services.policies import live_policies
from casebayes.web.panel.services.proposals import PlanningInputs, gather, pin_of, team_cases
from casebayes.web.panel.services.rulings import add_ruling, lift_ruling
from casebayes.web.panel.views.common import (
    CaseLinks,
    page,
    tabs_for,
    team_view,
)

_RULINGS_PRICED = 2
"""The newest. Each takes one more search, so the rest are priced on the budgets page."""


def home(request: SignedInRequest) -> HttpResponse:
    return redirect(tabs_for(request.user)[0].url)


def attempt(
    inputs: PlanningInputs, *, what_ifs: bool | Collection[Pin] | None = None
) -> tuple[Allocation | None, InputError | None]:
    """The plan, or why there is none. With no case to plan for, neither."""
    wanted = inputs.pins[-_RULINGS_PRICED:] if what_ifs is None else what_ifs
    try:
        return inputs.plan(wanted) if inputs.cases else None, None
    except InputError as error:
        return None, error


@shows_figures
@team_view
def proposal(request: SignedInRequest, team: Team) -> HttpResponse:
    user, cases, asked = request.user, team_cases(request.user, team), number_in(request.GET, "rule")
    chosen = cases.filter(pk=asked).first() if asked else None
    policies = [policy.definition for policy in live_policies().values()]
    form = RulingForm(posted(request), policies, chosen.reference if chosen else "")
    if form.is_valid():
        given = form.cleaned_data
        if case := cases.filter(reference_key=reference_key(given["case"])).first():
            with errors_shown_on(form):
                add_ruling(user, case, given["option"], given["reason"], forbid=given["kind"] == "forbid")
                return redirect("panel:proposal", team.pk)
        else:
            form.add_error("case", f"The team has no case {quote(given['case'])}.")

    inputs, links = gather(user, team), CaseLinks(user, team)
    plan, problem = attempt(inputs)
    rulings = _rulings(inputs, plan, links)
    context = _overview(plan, links) | {"seal": inputs.seal(plan)} if plan else {}
    record(user, "panel.read", sorted(links.shown), team=team)
    return page(
        request,
        "proposal",
        "proposal",
        team=team,
        inputs=inputs,
        plan=plan,
        problem=problem,
        form=form,
        rulings=rulings,
        weak=sum(bool(weak_flags(case.flags.split())) for case in inputs.cases.values()),
        **context,
    )


def _rulings(
    inputs: PlanningInputs, plan: Allocation | None, links: CaseLinks
) -> list[tuple[Ruling, str, object]]:
    """Newest first, each with its option's label and, if it was priced, its cost and who it moves."""
    labels = option_choices(inputs.policies_by_name.values())
    priced = {}
    for effect in plan.pins if plan else ():
        if plan and effect.cost is not None:
            priced[effect.pin] = amount(effect.cost), moves_text(plan, effect.displaced)
            links.shown |= {inputs.cases[move.case].pk for move in effect.displaced}
    links.shown |= {ruling.case_id for ruling in inputs.rulings}
    return [
        (ruling, labels.get(ruling.option, spaced(ruling.option)), priced.get(pin_of(ruling)))
        for ruling in reversed(inputs.rulings)
    ]


def _overview(plan: Allocation, links: CaseLinks) -> dict[str, object]:
    budgets = [
        Figure(
            sentence_case(spaced(each.resource)), f"{plain_number(each.used)} of {plain_number(each.budget)}"
        )
        for each in plan.resources
    ]
    return {
        "head": [
            *without(status_section(plan), "not_adopted"),
            *caution(plan.illustrative, plan.provenance),
            Figures(budgets),
        ],
        "totals": totals_section(plan),
        "displaced": links(displaced_section(plan), rule=True),
        "pins_cost": None if plan.pins_cost is None else amount(plan.pins_cost),
        "changes": links(changes_section(plan), rule=True),
        "near_misses": links(near_misses_section(plan), rule=True),
    }


def lift(request: SignedInRequest, case: Case, ruling_id: int) -> HttpResponse:
    lift_ruling(request.user, case, ruling_id)
    messages.success(request, "The ruling is lifted.")
    return redirect("panel:proposal", case.team_id)


@shows_figures
@team_view
def every_case(request: SignedInRequest, team: Team) -> HttpResponse:
    inputs, links = gather(request.user, team), CaseLinks(request.user, team)
    plan, problem = attempt(inputs)
    if plan is None:
        return page(request, "cases", "proposal", team=team, problem=problem)
    labels, moved = plan.labels, {move.case for move in plan.changes or ()}
    weak = {name: weak_flags(case.flags.split()) for name, case in inputs.cases.items()}
    groups = {
        "": ("All cases", list(plan.cases)),
        "weak": ("Thin or stale evidence", [case for case in plan.cases if weak[case.case]]),
        "referred": ("On the agenda", [case for case in plan.cases if case.panel]),
        "changed": ("Changed from the last plan", [case for case in plan.cases if case.case in moved]),
    } | {
        f"option:{total.option}": (labels[total.option], [c for c in plan.cases if c.option == total.option])
        for total in plan.options
    }
    show = request.GET.get("show", "")
    listed = page_of(request, in_order(plan, groups.get(show, groups[""])[1]))
    cells, ruled = links.cells(case.case for case in listed), {pin.case for pin in inputs.pins}
    rows = [
        {
            "links": cells.get(case.case, (case.case, "")),
            "lead": links.leads.get(case.case),
            "option": labels[case.option],
            "in_force": in_force and labels.get(in_force, sentence_case(spaced(in_force))),
            "pk": inputs.cases[case.case].pk,
            "reference": case.case,
            "risk": case.risk,
            "at_large": case.risk_at_large,
            "ruled": case.case in ruled,
            "referred": sentence_case(panel_words([*case.panel, *weak[case.case]])),
        }
        for case in listed
        for in_force in [inputs.in_force(case.case)]
    ]
    record(request.user, "panel.read", sorted(links.shown), team=team)
    choices = [(key, label, len(members)) for key, (label, members) in groups.items()]
    context = {"plan": plan, "page": listed, "rows": rows, "choices": choices, "show": show, "ties": TIE_RULE}
    context["sitting"] = sitting(team)
    return page(request, "cases", "proposal", team=team, **context)


@shows_figures
@team_view
def budgets(request: SignedInRequest, team: Team) -> HttpResponse:
    form = BudgetsForm(posted(request), policy_budgets(), own_budgets(team))
    if form.is_valid():
        amounts, seen = form.amounts(), form.amounts("seen:")
        form.note_seen(own_budgets(team))
        with errors_shown_on(form):
            set_budgets(request.user, team, amounts, seen)
            messages.success(request, "The team’s budgets are saved.")
            return redirect("panel:budgets", team.pk)
    inputs, links = gather(request.user, team), CaseLinks(request.user, team)
    plan, problem = attempt(inputs, what_ifs=True)
    blocks = []
    if plan:
        blocks = without([*status_section(plan), *budgets_section(plan)], "not_adopted", "budgets")
        blocks += links(pins_section(plan), most=100)
        moves = [move for each in plan.resources for move in each.one_more_moves]
        moves += [move for each in plan.pins for move in each.displaced]
        links.shown |= {inputs.cases[move.case].pk for move in moves}
    record(request.user, "panel.read", sorted(links.shown), team=team)
    return page(
        request, "budgets", "proposal", team=team, form=form, plan=plan, problem=problem, blocks=blocks
    )
