"""A meeting's minutes, with as much as the reader may see."""

from dataclasses import dataclass, field
from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.reporting.document import Block, Bullets, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import day, listed
from casebayes.web.core.access import overseen_teams, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.panel.models import Meeting
from casebayes.web.panel.services.agenda import action_words
from casebayes.web.panel.services.dissents import text_for_reader, worded_dissents
from casebayes.web.panel.services.in_force import OptionLabels
from casebayes.web.panel.services.policies import live_policies


@dataclass
class MinutedCase:
    """With no decision, action or dissent, the case was not reached."""

    case_id: int
    reference: str
    name: str
    why: str
    decisions: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    dissents: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        parts = {"Decided": self.decisions, "Action": self.actions, "Dissent from": self.dissents}
        return [
            f"{name}{' ' if each is self.dissents else ': '}{text}"
            for name, each in parts.items()
            for text in each
        ]


@dataclass(frozen=True)
class MinutedPlan:
    adopted_by: str
    dissents: list[str]


@dataclass(frozen=True)
class Minutes:
    id: int
    team: str
    held_on: date
    closed: bool
    chair: str
    attendees: list[str]
    guests: str
    cases: list[MinutedCase]
    plans: list[MinutedPlan]
    """Those adopted during the meeting."""
    whole: bool
    """If not, some of its cases are now out of the reader's sight."""


def visible_meetings(user: User) -> QuerySet[Meeting]:
    return Meeting.objects.filter(team__in=overseen_teams(user)).select_related("team", "chair")


def minutes_of(user: User, meeting: Meeting) -> Minutes:
    visible, cases = visible_cases(user), dict[int, MinutedCase]()
    label = OptionLabels(policy.definition for policy in live_policies().values())
    related = ("case__subject", "decision", "action__assignee", "dissent__case__subject")
    rows = list(meeting.minutes.filter(case__in=visible).select_related(*related).order_by("pk"))
    for row in rows:
        case = row.case
        own = cases.setdefault(case.pk, MinutedCase(case.pk, case.reference, case.subject.name, row.why))
        if decision := row.decision:
            option = f" Put in force: {label(decision.option)}." if decision.option else ""
            own.decisions.append(f"{decision.summary.rstrip('.')}.{option} Why: {decision.reason}")
        if row.action:
            own.actions.append(action_words(row.action))
        if row.dissent:
            own.dissents.append(f"{row.dissent.by}: {text_for_reader(row.dissent, meeting.team_id, visible)}")
    during = (meeting.started_at, meeting.closed_at or timezone.now())
    plans = meeting.team.adopted_plans.filter(created_at__range=during).select_related("author")
    return Minutes(
        id=meeting.pk,
        team=meeting.team.name,
        held_on=meeting.held_on,
        closed=meeting.closed_at is not None,
        chair=meeting.chair.name,
        attendees=list(
            meeting.attendees.exclude(pk=meeting.chair_id).order_by("name").values_list("name", flat=True)
        ),
        guests=meeting.guests,
        cases=list(cases.values()),
        plans=[
            MinutedPlan(plan.author.name, worded_dissents(plan, visible))
            for plan in plans.defer("figures").order_by("pk")
        ],
        whole=len(rows) == meeting.minutes.count(),
    )


def minutes_document(minutes: Minutes) -> Document:
    guests = f" Also attending: {minutes.guests.rstrip('.')}." if minutes.guests else ""
    blocks: list[Block] = [
        Paragraph(f"Present: {listed([f'{minutes.chair} (chair)', *minutes.attendees])}.{guests}")
    ]
    if not minutes.closed:
        blocks.append(Notice("The meeting has not been closed, so more may be added.", "Draft"))
    if not minutes.whole:
        blocks.append(Notice("Cases that have moved to where you cannot see them are left out.", "In part"))
    for case in minutes.cases:
        if case.lines:
            why = Paragraph(f"On the agenda for: {case.why or 'another matter'}.", small=True)
            blocks += [Heading(f"{case.reference} {case.name}"), why, Bullets(case.lines)]
    if left := [[case.reference, case.name, case.why] for case in minutes.cases if not case.lines]:
        columns = {"reference": "Case", "name": "Name", "why": "On the agenda for"}
        blocks += [Heading("Not reached"), Table.keyed("not_reached", columns, left)]
    blocks.append(Heading("The allocation"))
    for plan in minutes.plans:
        blocks.append(Paragraph(f"{plan.adopted_by} adopted the plan." + " Dissent:" * bool(plan.dissents)))
        blocks += [Bullets(plan.dissents)] if plan.dissents else []
    if not minutes.plans:
        blocks.append(Paragraph("No plan was adopted at this meeting."))
    subtitle = f"The meeting of {day(minutes.held_on)}. It names people: keep it as you would their files."
    return Document(f"Panel minutes: {minutes.team}", blocks, subtitle)
