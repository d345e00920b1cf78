"""Last week's panel: a supervisor pinned an option against the figures, and a colleague disagreed."""

from dataclasses import replace

from casebayes.web.cases.models import Case, Decision, Estimate, Report
from casebayes.web.cases.services.estimates import invalidate, refresh
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.unit import Unit
from casebayes.web.panel.models import AdoptedPlan, Budget, PlanDissent, Ruling
from casebayes.web.panel.services import adoption
from casebayes.web.panel.services.archive import take_apart
from casebayes.web.panel.services.beliefs import OpenCase
from casebayes.web.panel.services.policies import install_policies
from casebayes.web.panel.services.proposals import gather

_AGO = 7
_BUDGETS = {"analyst_hours": 40, "support_places": 4, "investigators": 1}


def tell(unit: Unit) -> None:
    case = unit.open(
        "PANEL-1",
        "Pip Pinned",
        "lone-actor",
        80,
        "A tutor handed in an essay that praised an attacker.",
        route="College",
    )
    unit.report(case, 75, "motivation", "a4 v3", grade="1B", note="First interview.")
    unit.report(case, 40, "intent_disclosed", "no", grade="1B", origin="tutor")
    unit.report(case, 12, "embeddedness", "e3", grade="1B", note="The family has asked for help.")
    unit.settle()
    install_policies()

    supervisor, team, day = unit.staff["supervisor"], unit.teams["North"], days_ago(_AGO)
    for resource, amount in _BUDGETS.items():
        Budget.objects.create(team=team, resource=resource, amount=amount, author=supervisor)
    Ruling.objects.create(
        case=case,
        author=supervisor,
        option="voluntary_support",
        reason="The family has asked for help, and Pip has agreed to see a mentor.",
        created_at=morning_of(day),
    )
    estimates = Estimate.objects.filter(as_of=day, case__team=team).select_related("case").order_by("case")
    inputs = replace(gather(supervisor, team), as_of=day, open_cases=[_as_then(each) for each in estimates])
    plan = inputs.plan(what_ifs=True)
    dissent = PlanDissent(
        case=case,
        by=unit.staff["supervisor2"].name,
        text="Places are scarce, and a regular check-in would do here. I would keep this one free.",
    )
    stored = adoption.store(supervisor, inputs, *take_apart(inputs, plan), [dissent])
    AdoptedPlan.objects.filter(pk=stored.pk).update(created_at=morning_of(day))
    case.dissents.update(created_at=morning_of(day))

    decisions = list(adoption.decisions_of(supervisor, inputs, plan))
    for decision in decisions:
        decision.created_at = morning_of(day)
    Decision.objects.bulk_create(decisions)
    written = {"date": day, "recorded": day, "created_at": morning_of(day), "author": supervisor}
    Report.objects.bulk_create(
        Report(case_id=inputs.cases[reference].pk, signal="option", value=option, **written)
        for reference, option in adoption.moves_of(inputs, plan).items()
    )
    invalidate(cases := Case.objects.filter(team=team))
    refresh(cases)


def _as_then(estimate: Estimate) -> OpenCase:
    case = estimate.case
    return OpenCase(
        pk=case.pk,
        reference=case.reference,
        model_id=case.model_id,
        area=case.area,
        estimate_id=estimate.pk,
        flags=" ".join(sorted({flag.kind.value for flag in estimate.raised_flags})),
        belief=bytes(estimate.belief),
        pace=estimate.pace,
        option=estimate.option,
        error=estimate.error,
        outlook=estimate.outlook,
    )
