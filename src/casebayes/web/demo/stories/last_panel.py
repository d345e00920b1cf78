"""Last week's panel, with its minutes. It pinned an option against the figures, and a member disagreed."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from casebayes.web.cases.models import Case, Concern, Decision, Estimate, Report
from casebayes.web.cases.services.estimates import invalidate, refresh
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.unit import Unit
from casebayes.web.panel.models import AdoptedPlan, Budget, Meeting, PlanDissent, Ruling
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
    unit.paperwork.concern(case, _AGO, Concern.LOW, "Talk only, and the family is close and watchful.")
    unit.paperwork.summary(case, _AGO, "Pip praised an attacker in an essay, and is drifting from friends.")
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
    _minute_the_meeting(unit)
    invalidate(cases := Case.objects.filter(team=team))
    refresh(cases)


def _minute_the_meeting(unit: Unit) -> None:
    """One of its actions has been done. The other opens this week's agenda."""
    chair, at = unit.staff["supervisor"], morning_of(days_ago(_AGO))
    meeting = Meeting.objects.create(
        team=unit.teams["North"],
        chair=chair,
        guests="Pat Probation (Madeup Probation), Dr Nell Nurse (Fable Health)",
        started_at=at,
        closed_at=at + timedelta(hours=1),
        closed_by=chair,
    )
    meeting.attendees.set([chair, unit.staff["supervisor2"], unit.staff["analyst"]])
    written = {"author": chair, "created_at": at}

    def minute(reference: str, why: str, summary: str, reason: str, **action: Any) -> None:
        case = Case.objects.get(reference=reference)
        meeting.minutes.create(
            case=case,
            why=why,
            decision=case.decisions.create(summary=summary, reason=reason, **written),
            action=case.actions.create(assignee=case.owner, **action, **written),
            **written,
        )

    minute(
        "STORY-6",
        "Red flag; Key date; Held",
        "Prepare for release as if it were certain",
        "He has breached the order from prison, and has asked where she lives.",
        text="Find him an address outside the town",
        partner="Madeup Probation",
        due_on=days_ago(-2),
    )
    minute(
        "STORY-5",
        "Red flag",
        "See Gale in person before deciding on more",
        "The approach was brief, and Gale has always come to appointments.",
        text="Interview Gale, and complete the structured judgement again",
        due_on=days_ago(_AGO - 3),
        done_at=morning_of(days_ago(_AGO - 1)),
        done_by=unit.staff["analyst"],
        outcome="Seen at the office. Calm, but has given up on the proper channels.",
    )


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
