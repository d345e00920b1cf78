"""Handing over one case or a whole caseload, with a note."""

from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Action, Case, Edit, LastLook
from casebayes.web.casework.people.models import Party, SafetyPlan
from casebayes.web.casework.supervision.models import Handover
from casebayes.web.core.access import (
    CASEWORKERS,
    SUPERVISORS,
    among,
    visible_cases,
    workable_case,
    workable_cases,
)
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, field_faults, writing


def hand_over(user: User, case: Case, to: User, note: str) -> None:
    """Make ``to`` the owner, with the old owner's unfinished actions and safety plans on the case."""
    with writing():
        case = workable_case(user, case.pk)
        _hand_over(user, Case.objects.filter(pk=case.pk), case.owner, to, note)


def hand_over_caseload(user: User, giver: User, to: User, note: str, team: Team | None = None) -> int:
    """Hand over all of someone's cases that the user may see. Closed ones go too, since they can return.

    So does their work on colleagues' cases. Where ``to`` may not see such a case, its owner gets that work.
    """
    with writing():
        cases = workable_cases(user).filter(team=team) if team else workable_cases(user)
        actions, safety_plans = _work_of(giver)
        has_work = Q(pk__in=actions.values("case")) | Q(pk__in=safety_plans.values("case"))
        helped = list(cases.filter(has_work).exclude(owner=giver).select_related("owner"))
        handed = _hand_over(user, cases.filter(owner=giver), giver, to, note, bool(helped))
        for case in helped:
            taker = to if visible_cases(to).filter(pk=case.pk).exists() else case.owner
            _pass_work([case.pk], giver, taker)
            record(user, "action.reassign", case, giver=giver, taker=taker)
        return handed


def possible_takers(teams: QuerySet[Team], giver: User) -> QuerySet[User]:
    workers = CASEWORKERS.users().filter(teams__in=teams)
    return workers.exclude(pk=giver.pk).distinct()


def unread_handovers(user: User) -> QuerySet[Handover]:
    """Handovers of open cases to the user, however old, at which they have not looked since."""
    looked = LastLook.objects.filter(user=user, case=OuterRef("case"), at__gte=OuterRef("created_at"))
    mine = visible_cases(user).filter(owner=user, closed_on=None)
    unread = Handover.objects.filter(~Exists(looked), among(mine), taker=user)
    return unread.select_related("case__subject", "giver").order_by("-pk")


def _hand_over(
    user: User, cases: QuerySet[Case], giver: User, to: User, note: str, has_other_work: bool = False
) -> int:
    if user != giver:
        SUPERVISORS.require(user)
    ids, note, now = list(cases.values_list("pk", flat=True)), note.strip(), timezone.now()
    faults = field_faults(Handover(note=note))
    if to == giver or not CASEWORKERS.admits(to):
        faults.append(Fault("to", "choose another analyst or supervisor who may sign in"))
    elif team := Team.objects.filter(pk__in=cases.values("team")).exclude(members=to).first():
        faults.append(Fault("to", f"{to} is not in the team {team}"))
    if faults or not (ids or has_other_work):
        raise InputError("Nothing was handed over:" if faults else "There are no cases to hand over.", faults)
    for some in chunks(ids):
        Case.objects.filter(Q(pk__in=some) | Q(merged_into__in=some)).update(
            owner=to, edits=F("edits") + 1, changed_at=now
        )
        _pass_work(some, giver, to)
    made = {"author": user, "created_at": now}
    Handover.objects.bulk_create(Handover(case_id=pk, giver=giver, taker=to, note=note, **made) for pk in ids)
    Edit.objects.bulk_create(Edit(case_id=pk, before={"owner": str(giver)}, **made) for pk in ids)
    if ids:
        record(user, "case.hand_over", ids[0] if len(ids) == 1 else ids, giver=giver, taker=to)
    return len(ids)


def _work_of(giver: User) -> tuple[QuerySet[Action], QuerySet[SafetyPlan]]:
    in_force = Party.objects.filter(ended_on=None, safety_plan__owner=giver).values("safety_plan")
    return Action.objects.filter(assignee=giver, done_at=None), SafetyPlan.objects.filter(pk__in=in_force)


def _pass_work(case_ids: Sequence[int], giver: User, to: User) -> None:
    actions, safety_plans = _work_of(giver)
    actions.filter(case__in=case_ids).update(assignee=to)
    safety_plans.filter(case__in=case_ids).update(owner=to)
