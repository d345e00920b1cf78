"""Holding a panel's meeting: attendance, what is recorded on each case, and closing it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.reporting.quantities import day
from casebayes.web.cases.attention import deal_with
from casebayes.web.cases.models import Case, Decision
from casebayes.web.casework.casefile.services.records import add_action, record_decision
from casebayes.web.core.access import visible_case
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import save_checked, writing
from casebayes.web.panel.models import Meeting, Minute, PlanDissent
from casebayes.web.panel.services.advice import CaseAdvice, advice_on, decide
from casebayes.web.panel.services.agenda import agenda_ids, agenda_items
from casebayes.web.panel.services.dissents import file_dissent
from casebayes.web.panel.services.proposals import supervised_team


@dataclass(frozen=True, kw_only=True)
class ItemOutcome:
    """What the meeting says on one case: any of a decision, an action and a dissent."""

    summary: str = ""
    reason: str = ""
    option: str = ""
    deals_with: Collection[str] = ()
    """The keys of the reasons for attention that the decision settles."""
    action: str = ""
    assignee: User | None = None
    partner: str = ""
    due_on: date | None = None
    dissenter: str = ""
    dissent: str = ""

    def faults(self) -> list[Fault]:
        """Each part that has been begun must be whole."""
        decides = self.summary or self.reason or self.option or self.deals_with
        acts, dissents = self.action or self.partner or self.due_on, self.dissenter or self.dissent
        needed = {
            "summary": (decides or not (acts or dissents), "say what was decided"),
            "reason": (decides, "say why"),
            "action": (acts, "say what needs doing"),
            "assignee": (acts, "choose who will see to it"),
            "due_on": (acts, "give the date by which it is due"),
            "dissenter": (dissents, "say who disagrees"),
            "dissent": (dissents, "give their view"),
        }
        return [
            Fault(name, ask) for name, (begun, ask) in needed.items() if begun and not getattr(self, name)
        ]


def sitting(team: Team) -> Meeting | None:
    """The team's meeting that has not been closed."""
    return team.meetings.filter(closed_at=None).select_related("chair").first()


def possible_attendees(team: Team) -> QuerySet[User]:
    return User.objects.filter(teams=team, is_active=True).order_by("name", "pk")


def open_meeting(user: User, team: Team, attendees: Collection[User], guests: str = "") -> Meeting:
    """Start a team's panel meeting, with the user in the chair."""
    with writing():
        if meeting := sitting(supervised_team(user, team.pk)):
            raise EditConflictError(f"{meeting.chair} has already started a meeting. Check who is attending.")
        save_checked(meeting := Meeting(team=team, chair=user, guests=guests, started_at=timezone.now()))
        meeting.attendees.set([user, *attendees])
        record(user, "panel.open_meeting", team=team, meeting=meeting)
    return meeting


def set_attendance(user: User, meeting: Meeting, attendees: Collection[User], guests: str = "") -> None:
    with writing():
        _require_open(user, meeting)
        meeting.guests = guests
        save_checked(meeting)
        meeting.attendees.set([meeting.chair, *attendees])
        record(user, "panel.set_attendance", team=meeting.team, meeting=meeting)


def record_item(user: User, meeting: Meeting, case: Case, outcome: ItemOutcome) -> Minute:
    """Each part goes on the case's own file too. An option takes effect now, and the next plan keeps it."""
    if faults := outcome.faults():
        raise InputError("Nothing was recorded:", faults)
    shown = advice_on(user, case) if outcome.option else None
    with writing():
        _require_open(user, meeting)
        case = visible_case(user, case.pk)
        case.require_unmerged()
        if case.team_id != meeting.team_id:
            raise EditConflictError("Nothing was recorded: the case has moved to another team.")
        (item,) = agenda_items(user, [case.pk])
        minute = Minute(case=case, meeting=meeting, author=user, created_at=timezone.now(), why=item.why)
        occasion = f"the panel of {day(meeting.held_on)}"
        if outcome.deals_with:
            deal_with(user, case, outcome.deals_with, f"At {occasion}: {outcome.summary}")
        if outcome.summary:
            minute.decision = _decision(user, case, shown, outcome)
        if outcome.assignee and outcome.due_on:
            minute.action = add_action(
                user, case, outcome.action, outcome.assignee, outcome.due_on, outcome.partner
            )
        if outcome.dissent:
            dissent = PlanDissent(case=case, by=outcome.dissenter, text=outcome.dissent)
            file_dissent(user, dissent, occasion, minute.decision)
            minute.dissent = dissent
        save_checked(minute)
        record(user, "panel.minute", case, meeting=meeting, minute=minute)
    return minute


def close_meeting(user: User, meeting: Meeting) -> None:
    """The minutes become final, and name the cases on the agenda that were not reached."""
    with writing():
        _require_open(user, meeting)
        now, reached = (
            timezone.now(),
            set(Minute.objects.filter(meeting=meeting).values_list("case", flat=True)),
        )
        left = [pk for pk in agenda_ids(user, meeting.team) if pk not in reached]
        Minute.objects.bulk_create(
            Minute(case=item.case, meeting=meeting, author=user, created_at=now, why=item.why)
            for item in agenda_items(user, left)
        )
        meeting.closed_at, meeting.closed_by = now, user
        meeting.save()
        record(user, "panel.close_meeting", team=meeting.team, meeting=meeting)


def _decision(user: User, case: Case, shown: CaseAdvice | None, outcome: ItemOutcome) -> Decision:
    if not outcome.option:
        return record_decision(user, case, outcome.summary, outcome.reason)
    if shown is None:
        raise InputError("Nothing was recorded:", [Fault("option", "the case is closed, or has no policy")])
    return decide(user, shown, outcome.option, outcome.reason, summary=outcome.summary)


def _require_open(user: User, meeting: Meeting) -> None:
    supervised_team(user, meeting.team_id)
    meeting.refresh_from_db()
    if meeting.closed_at:
        raise EditConflictError(
            f"{meeting.closed_by} has closed that meeting, so nothing more can be added to its minutes."
        )
