"""Putting a proposed plan in force."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from django.db.models import QuerySet

from casebayes.decision.cases import ACT_NOW
from casebayes.decision.plan import Allocation
from casebayes.decision.report.plan import ACT_NOW_LEAD, led_by
from casebayes.errors import Fault, InputError, quote
from casebayes.reporting.quantities import counted, day
from casebayes.web.cases.attention import ReasonKind, needing_attention
from casebayes.web.cases.models import Case, Decision, fold_name, reference_key
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import writing
from casebayes.web.panel.models import AdoptedPlan, PlanDissent, PlanEntry
from casebayes.web.panel.services.archive import take_apart
from casebayes.web.panel.services.beliefs import NotReadyError
from casebayes.web.panel.services.dissents import file_dissent
from casebayes.web.panel.services.proposals import PlanningInputs, gather, team_cases

_SHORTEST_TELLING_REFERENCE = 4


class PlanChangedError(EditConflictError):
    def __init__(self) -> None:
        super().__init__(
            "The plan was not adopted: a case, ruling, budget or policy has changed since you looked, or a "
            "colleague has adopted a plan. Check it again as it now stands."
        )


@dataclass(frozen=True)
class DissentingView:
    by: str
    text: str
    case: str = ""
    """The reference of the case that it is about, if any."""


def adopt(user: User, team: Team, seal: str, dissent: Sequence[DissentingView] = ()) -> AdoptedPlan:
    """Record the plan for which ``seal`` stands, and write an ``option`` row for each case that it moves.

    Raises ``PlanChangedError`` if that is no longer the plan, or anything that it rested on has changed.
    An unanswered escalation on any of the team's cases is an ``InputError``.
    """
    inputs = gather(user, team)
    plan = inputs.plan(what_ifs=True)
    if inputs.seal(plan) != seal:
        raise PlanChangedError
    dissents = [dissent_row(team_cases(user, team), view) for view in dissent]
    moved = list(moves_of(inputs, plan))
    rows = plan.adopt(user.name, inputs.as_of).option_rows().filter(pl.col("case").is_in(moved))
    checked = check_rows(user, rows) if moved else None
    decisions, (figures, entries) = list(decisions_of(user, inputs, plan)), take_apart(inputs, plan)
    with writing():
        try:
            unchanged = gather(user, team, wait=False).basis == inputs.basis
        except NotReadyError:
            unchanged = False
        if not unchanged:
            raise PlanChangedError
        if escalated := unanswered_escalations(user, team).count():
            raise InputError(
                f"The plan was not adopted: {counted(escalated, 'case')} with an escalation must first be "
                "given an answer."
            )
        stored = store(user, inputs, figures, entries, dissents)
        Decision.objects.bulk_create(decisions)
        case_ids = [inputs.cases[reference].pk for reference in moved]
        if checked:
            storage.insert(user, checked.frame)
            storage.note_arrivals(case_ids)
        record(user, "panel.adopt", case_ids, team=team, plan=stored)
    return stored


def unanswered_escalations(user: User, team: Team) -> QuerySet[Case]:
    return needing_attention(user, team_cases(user, team), [ReasonKind.ESCALATION])


def store(
    user: User,
    inputs: PlanningInputs,
    figures: object,
    entries: list[PlanEntry],
    dissents: Sequence[PlanDissent],
) -> AdoptedPlan:
    stored = AdoptedPlan.objects.create(
        team=inputs.team, author=user, adopted_on=inputs.as_of, figures=figures, size=len(entries)
    )
    stored.policies.set(inputs.policies.values())
    for entry in entries:
        entry.plan = stored
    PlanEntry.objects.bulk_create(entries)
    for dissent in dissents:
        dissent.plan = stored
        file_dissent(user, dissent, f"the plan of {day(inputs.as_of)}")
    return stored


def moves_of(inputs: PlanningInputs, plan: Allocation) -> dict[str, str]:
    """The new option of each case that the plan would take from the one in force."""
    return {
        case: option for case, option in plan.choices.items() if option and option != inputs.in_force(case)
    }


def changes_of_course(inputs: PlanningInputs, plan: Allocation) -> dict[str, str]:
    """The plan's moves, less those from no option to the policy's first, which change nothing."""
    first = {pk: next(iter(policy.definition.options)) for pk, policy in inputs.policies.items()}
    return {
        reference: option
        for reference, option in moves_of(inputs, plan).items()
        if (case := inputs.cases[reference]).option or option != first[case.model_id]
    }


def decisions_of(user: User, inputs: PlanningInputs, plan: Allocation) -> Iterator[Decision]:
    """One for each case that changes course, and each new ruling. A ruling overrules the plan without any."""
    rulings, labels, moved = plan.rulings, plan.labels, changes_of_course(inputs, plan)
    try:
        unruled = inputs.plan(ruled=False).choices if rulings else {}
    except InputError:
        unruled = {}
    since = inputs.last_plan and inputs.last_plan.created_at
    newly_ruled = {each.case.reference for each in inputs.rulings if not since or each.created_at > since}
    urgent = {each.case for each in plan.cases if not set(ACT_NOW).isdisjoint(each.panel)}
    for reference, option in plan.choices.items():
        case = inputs.cases[reference]
        if option and (reference in moved or reference in newly_ruled):
            label, advised = labels[option], unruled.get(reference) if reference in rulings else option
            if reference in urgent:
                label, advised = led_by(ACT_NOW_LEAD, label), None
            yield Decision(
                case_id=case.pk,
                author=user,
                estimate_id=case.estimate_id,
                summary=f"{label}, at the panel",
                reason=rulings.get(reference, f"As proposed in the team’s plan of {day(inputs.as_of)}."),
                option=option,
                advised_option=advised or "",
            )


def dissent_row(cases: QuerySet[Case], view: DissentingView) -> PlanDissent:
    """An unsaved dissent. Words about a person must be filed under their case, or erasure would miss them."""
    if view.case:
        case = cases.filter(reference_key=reference_key(view.case)).first()
        if case is None:
            raise InputError(
                "Nothing was adopted:", [Fault("case", f"the team has no case {quote(view.case)}")]
            )
        return PlanDissent(case=case, by=view.by, text=view.text)
    words = _words(view.text)
    for reference, name in cases.values_list("reference", "subject__name"):
        if _words(name) in words or (
            len(reference) >= _SHORTEST_TELLING_REFERENCE and _words(reference) in words
        ):
            problem = f"the dissent is about case {quote(reference)}, so give that reference here"
            raise InputError("Nothing was adopted:", [Fault("case", problem)])
    return PlanDissent(by=view.by, text=view.text)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", fold_name(text))) + " "
