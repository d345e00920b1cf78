"""The panel's agenda: unfinished actions, the cases that need attention, and what its pack adds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from casebayes.decision.report.pack import Background, Decided, Movement
from casebayes.reporting.document import Block, Heading, Paragraph, Table
from casebayes.reporting.quantities import day
from casebayes.reporting.text import one_line
from casebayes.web.cases.attention import PRESSING, Reason, by_urgency, reasons_for
from casebayes.web.cases.models import Action, Case, Decision, Estimate, Status
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.database import chunks, one_of
from casebayes.web.panel.services.archive import restore
from casebayes.web.panel.services.policies import live_policies
from casebayes.web.panel.services.proposals import PlanningInputs, pressing_kinds, team_cases

_USUAL_GAP = timedelta(days=7)
_MOST_REASONS = 3


@dataclass
class AgendaItem:
    case: Case
    reasons: list[Reason]
    remarks: list[str]
    """Why the allocation gives the case nothing."""
    at_risk: list[str] = field(default_factory=list)
    next_date: KeyDate | None = None

    @property
    def is_held(self) -> bool:
        return self.case.risk_at_large is not None and not self.case.is_closed

    @property
    def release_date(self) -> date | None:
        return self.case.estimate.release_date if self.is_held and self.case.estimate else None

    @property
    def why(self) -> str:
        return "; ".join(
            dict.fromkeys(
                [*(reason.label for reason in self.reasons), *["Held"] * self.is_held, *self.remarks]
            )
        )

    @property
    def means_act_now(self) -> bool:
        return any(reason.means_act_now for reason in self.reasons)


def unfinished_actions(user: User, team: Team) -> QuerySet[Action]:
    """The open actions that the team's earlier meetings set, soonest due first."""
    earlier = team.meetings.exclude(closed_at=None)
    waiting = Action.objects.filter(minutes__meeting__in=earlier, done_at=None, case__in=visible_cases(user))
    return waiting.select_related("case__subject", "assignee").order_by("due_on", "pk")


def agenda_ids(user: User, team: Team, pressing_ids: Collection[int] | None = None) -> list[int]:
    """In order, the cases with a pressing reason, and those that the allocation cannot speak for.

    Pass the ids of the first, if known.
    """
    cases = team_cases(user, team)
    beyond = Q(risk_at_large__isnull=False) | ~Q(model__in=live_policies())
    if not figures_hidden(user):
        beyond |= Q(risk=None, estimate__isnull=False)
    pressing = Q(pk__in=one_of(pressing_kinds(user, cases) if pressing_ids is None else pressing_ids))
    return by_urgency(user, cases.filter(pressing | Q(beyond, status=Status.OPEN)))


def agenda_items(user: User, case_ids: Sequence[int]) -> list[AgendaItem]:
    """In the order given. The caller has found the cases to be visible."""
    stored = Case.objects.filter(pk__in=one_of(case_ids)).select_related("subject", "estimate").in_bulk()
    cases = [stored[pk] for pk in case_ids if pk in stored]
    reasons, policies = reasons_for(user, stored, PRESSING), live_policies()
    shows_figures = not figures_hidden(user)

    def remarks(case: Case) -> list[str]:
        applies = {
            "No result": shows_figures and case.risk is None and case.estimate_id is not None,
            "No policy": case.model_id not in policies,
        }
        return [remark for remark, is_so in applies.items() if is_so and not case.is_closed]

    items = {case.pk: AgendaItem(case, reasons[case.pk], remarks(case)) for case in cases}
    for ids in chunks(list(items)):
        parties = Party.objects.filter(case__in=ids, kind__in=Party.AT_RISK, ended_on=None).order_by("pk")
        for case_id, name in parties.values_list("case", "name"):
            items[case_id].at_risk.append(name)
        coming = KeyDate.objects.filter(case__in=ids, ended_on=None, date__gte=timezone.localdate())
        for key_date in coming.exclude(kind=KeyDate.Kind.CHECK).order_by("-date", "-pk"):
            items[key_date.case_id].next_date = key_date
    return list(items.values())


def action_words(action: Action) -> str:
    who = f"{action.partner}, chased by {action.assignee}" if action.partner else action.assignee
    return f"{action.text} ({who}, by {day(action.due_on)})"


def agenda_blocks(actions: Collection[Action], items: Sequence[AgendaItem]) -> list[Block]:
    """The agenda as it is printed. It holds no figure."""
    owed = [[action.case.reference, action_words(action)] for action in actions]
    rows = [[item.case.reference, _particulars(item)] for item in items]
    columns = {"case": "Case", "why": "Why, and who is at risk"}
    none = Paragraph("There are none.")
    return [
        Heading("1. Unfinished actions", key="actions"),
        Table.keyed("unfinished", {"case": "Case", "action": "Action"}, owed) if owed else none,
        Heading("2. Cases that need attention", key="attention"),
        Table.keyed("items", columns, rows) if rows else none,
    ]


def _particulars(item: AgendaItem) -> str:
    reasons = [one_line(f"{each.label}: {each.words}".strip(": "), 160) for each in item.reasons]
    release = f"until {day(item.release_date)}" if item.release_date else "with no release date"
    parts = [
        "ACT NOW" * item.means_act_now,
        *reasons[:_MOST_REASONS],
        *dict.fromkeys(each.label for each in item.reasons[_MOST_REASONS:]),
        f"Held {release}" * item.is_held,
        *item.remarks,
        f"At risk: {'; '.join(item.at_risk) or 'nobody recorded'}",
        f"Next date: {day(item.next_date.date)}, {item.next_date.text}" if item.next_date else "",
        f"Concern: {(item.case.get_concern_display() or 'not set').lower()}",
    ]
    return " ".join(f"{part.rstrip('.')}." for part in parts if part)


def background_for(user: User, inputs: PlanningInputs, horizon: int) -> Background:
    """What has happened since the last plan, or in the past week if that was today's or there is none."""
    cases, last = team_cases(user, inputs.team), inputs.last_plan
    since = last.adopted_on if last and last.adopted_on < inputs.as_of else inputs.as_of - _USUAL_GAP
    if last and since == last.adopted_on:
        then = Subquery(last.entries.filter(case=OuterRef("pk")).values("estimate__risk"))
    else:
        earlier = Estimate.objects.filter(case=OuterRef("pk"), as_of__lte=since)
        then = Subquery(earlier.order_by("-as_of", "-pk").values("risk")[:1])
    still_open = cases.filter(status=Status.OPEN).annotate(then=then)
    movements = [
        Movement(reference, before, now, tuple(flags.split()))
        for reference, before, now, flags in still_open.values_list("reference", "then", "risk", "flag_kinds")
    ]
    decisions = Decision.objects.filter(case__in=cases, created_at__date__gte=since)
    if last and since == last.adopted_on:
        decisions = decisions.filter(created_at__gt=last.created_at)
    return Background(
        since=since,
        horizon_days=horizon,
        movements=movements,
        closed=list(cases.filter(closed_on__gt=since).values_list("reference", flat=True)),
        decisions=[
            Decided(each.case.reference, each.author.name, each.summary, each.option, each.advised_option)
            for each in decisions.select_related("case", "author").order_by("pk")
        ],
        last_plan=restore(user, last).plan if last else None,
    )
