"""A random unit is worked through the services, and the report must agree with a diary of what it did."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from math import ceil, inf
from random import Random
from statistics import median
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from casebayes.web.cases.models import Action, Case, Concern, Label, Report
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.services.labels import add_label
from casebayes.web.cases.services.lifecycle import change_status
from casebayes.web.cases.services.opening import open_cases
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.casework.people.models import Merge
from casebayes.web.casework.supervision.management_report.figures import management_report
from casebayes.web.casework.supervision.management_report.measures import MEASURES, OF_REFERRALS, MeasureUnit
from casebayes.web.casework.supervision.management_report.periods import Period
from casebayes.web.core.accounts.models import Team
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.tasks import delete_declined_items
from tests.web.factories import make_user

# Its days do not end with UTC's, and its clocks go back on the 2nd of November.
ZONE, FIRST_DAY, DAYS = ZoneInfo("America/Los_Angeles"), date(2025, 9, 1), 130
DAY = timedelta(1)


@dataclass
class Diary:
    """What really happened on one case."""

    case: Case
    open_on: set = field(default_factory=set)
    level_on: dict = field(default_factory=dict)
    incidents: set = field(default_factory=set)
    actions: list = field(default_factory=list)
    is_open: bool = True
    level: int = 0
    merged_into: "Diary | None" = None
    merged_on: date | None = None


class Simulation:
    def __init__(self, unit, seed, monkeypatch):
        self.unit, self.chance, self.diaries, self.referrals = unit, Random(seed), [], []
        self.teams = [unit.team, Team.objects.create(name="East"), unit.other_team]
        self.reader, self.head = (
            make_user("supervisor", *self.teams[:2]),
            make_user("supervisor", *self.teams),
        )
        self.types = [None, *(add_label(self.head, Label.Kind.TYPE, name) for name in "AB")]
        self.now = datetime.combine(FIRST_DAY, time(), ZONE)
        monkeypatch.setattr(timezone, "now", lambda: self.now.astimezone(ZoneInfo("UTC")))
        monkeypatch.setattr("casebayes.web.cases.services.estimates.refresh_after_write", lambda _: None)
        monkeypatch.setattr("casebayes.web.cases.services.concern.current_estimate", lambda _: None)
        for self.today in (FIRST_DAY + DAY * number for number in range(DAYS)):
            self.now = datetime.combine(self.today, time(self.chance.choice((0, 9, 23)), 30), ZONE)
            self.live_a_day()
        delete_declined_items()

    def live_a_day(self):
        chance = self.chance
        for _ in range(3 if self.diaries else 0):
            diary = chance.choice([each for each in self.diaries if not each.merged_into])
            chance.choice([self.turn, self.turn, self.rate, self.incident, self.act, self.merge])(diary)
        if chance.random() < 0.3:
            self.open()
        if chance.random() < 0.7:
            self.refer()
        for diary in self.diaries:
            diary.open_on |= {self.today} if diary.is_open else set()
            diary.level_on[self.today] = diary.level

    def open(self):
        new = self.unit.new_case(
            team=self.chance.choice(self.teams),
            owner=self.head,
            case_type=self.chance.choice(self.types),
            route=self.chance.choice(["Police", ""]),
            opened_on=self.today,
            recorded=self.today,
        )
        self.diaries.append(Diary(open_cases(self.head, [new])[0]))

    def turn(self, diary):
        change_status(self.head, diary.case, "closed" if diary.is_open else "open", "Why.", self.today)
        diary.is_open = not diary.is_open

    def rate(self, diary):
        if diary.is_open:
            diary.level = self.chance.choice(Concern.values)
            set_concern(self.head, diary.case, diary.level, "Why.")

    def incident(self, diary):
        withdrawn = self.chance.choice([None, None, self.today])
        row = {"date": self.today, "signal": "incident", "value": "attack", "withdrawn": withdrawn}
        for _ in range(self.chance.choice([1, 2])):
            Report.objects.create(case=diary.case, author=self.head, recorded=self.today, **row)
        diary.incidents |= set() if withdrawn else {self.today}

    def act(self, diary):
        due = self.today + DAY * self.chance.randrange(4)
        done = self.chance.choice([None, *(self.now + DAY * days for days in range(5))])
        Action.objects.create(case=diary.case, author=self.head, assignee=self.head, due_on=due, done_at=done)
        diary.actions.append((due, done))

    def merge(self, kept):
        """Or undo one that stands."""
        if merge := Merge.objects.filter(case=kept.case, undone_at=None).order_by("pk").last():
            undo_merge(self.head, merge, "Two people.")
            other = next(each for each in self.diaries if each.case == merge.absorbed)
            if merge.was_open:
                other.open_on |= set(days_of(other.merged_on, self.today - DAY))
            other.is_open, other.merged_into = merge.was_open, None
            return
        taken = [each.merged_into for each in self.diaries] + [kept]
        free = [each for each in self.diaries if not each.merged_into and not any(each is t for t in taken)]
        if kept.is_open and (alike := [each for each in free if each.case.team == kept.case.team]):
            other = self.chance.choice(alike)
            merge = merge_cases(self.head, kept.case, other.case, "One person.")
            Merge.objects.filter(pk=merge.pk).update(created_at=self.now)
            kept.level = max(kept.level, other.level * other.is_open)
            other.is_open, other.merged_into, other.merged_on = False, kept, self.today

    def refer(self):
        chance = self.chance
        status = chance.choice(Referral.Status.values)
        referral = Referral.objects.create(
            team=chance.choice(self.teams),
            route=chance.choice(["Police", "Police", "Employer", ""]),
            urgent=chance.random() < 0.3,
            created_at=self.now,
            received_on=self.today - DAY * chance.choice([0, 0, 2]),
            status=status,
            decided_at=None if status == "waiting" else self.now + timedelta(hours=chance.randrange(90)),
            reference=chance.choice(["", "", "", "HELD-1"]),
        )
        self.referrals.append(referral)

    def count(self, period, team=None, case_type="any", route=None):
        def is_counted(row):
            return (
                row.team != self.unit.other_team and team in (None, row.team) and route in (None, row.route)
            )

        found, lengths = Counter(), []
        for kept in self.diaries:
            case = Case.objects.get(pk=kept.case.pk)
            if not kept.merged_into and is_counted(case) and case_type in ("any", case.case_type):
                members = [each for each in self.diaries if each is kept or each.merged_into is kept]
                self.count_case(members, period, found, lengths)
        mine = [each for each in self.referrals if is_counted(each) and not each.reference]
        mine = [each for each in mine if period.since <= each.received_on <= period.until]
        found.update(f"referrals_{each.status}" for each in mine)
        urgent, due = [each for each in mine if each.urgent], found["actions_due"]
        waits = [hours(each, self.now) for each in mine if not each.decided_at]
        return {name: found[name] for name, each in MEASURES.items() if each.unit is MeasureUnit.COUNT} | {
            "referrals": len(mine),
            "urgent_referrals": len(urgent),
            "response_median": answered_within(mine, 50),
            "response_nine_in_ten": answered_within(mine, 90),
            "urgent_response_median": answered_within(urgent, 50),
            "longest_wait": max(waits, default=None),
            "days_open_median": median(lengths) if lengths else None,
            "share_on_time": found["actions_on_time"] / due if due else None,
        }

    def count_case(self, members, period, found, lengths):
        open_on, incidents = (
            set().union(*(getattr(each, name) for each in members)) for name in ("open_on", "incidents")
        )
        began = None
        for day in days_of(FIRST_DAY, period.until):
            was, now, counts = day - DAY in open_on, day in open_on, day >= period.since
            if now and not was:
                found["reopened" if began else "opened"] += counts
                began = day
            if was and not now and counts:
                troubled = any(began <= each <= day for each in incidents)
                found.update(["closed", "closed_after_incident" if troubled else "closed_without_incident"])
                found["closed_then_reopened"] += max(open_on) > day
                lengths.append((day - began).days)
            if day in incidents:
                found["incidents_while_open" if was or now else "incidents_after_closure"] += counts
        found["open_at_start"] += period.since - DAY in open_on
        if levels := [each.level_on[period.until] for each in members if period.until in each.open_on]:
            level = Concern(max(levels)).name.lower() if max(levels) else "not_set"
            found.update(["open_at_end", f"concern_{level}"])
        for due, done in (action for each in members for action in each.actions):
            if period.since <= due <= period.until and due < self.today:
                result = "not_done" if not done else "late" if done.date() > due else "on_time"
                found.update(["actions_due", f"actions_{result}"])


def days_of(first, last):
    return [first + DAY * number for number in range((last - first).days + 1)]


def hours(referral, until):
    is_late = referral.received_on < referral.created_at.date()
    start = datetime.combine(referral.received_on, time(), ZONE) if is_late else referral.created_at
    return (until.timestamp() - start.timestamp()) / 3600


def answered_within(referrals, percent):
    times = sorted(hours(each, each.decided_at) if each.decided_at else inf for each in referrals)
    reached = times[ceil(len(times) * percent / 100) - 1] if times else inf
    return None if reached == inf else reached


@pytest.mark.parametrize("seed", range(2))
def test_every_figure_agrees_with_the_diary(unit, seed, monkeypatch, settings):
    settings.TIME_ZONE = ZONE.key
    past = Simulation(unit, seed, monkeypatch)
    assert Merge.objects.filter(undone_at=None).exists()
    assert Merge.objects.exclude(undone_at=None).exists()
    assert Referral.objects.count() < len(past.referrals)

    def agrees(values, *arguments, **limits):
        expected = past.count(*arguments, **limits)
        assert values == pytest.approx({name: expected[name] for name in values})

    teams, types = {t.name: t for t in past.teams}, {t.name if t else "No type": t for t in past.types}
    for first, last in [(0, DAYS - 1), (50, 100)]:
        period = Period(FIRST_DAY + DAY * first, FIRST_DAY + DAY * last)
        report = management_report(past.reader, period)
        assert report.total.keys() == MEASURES.keys()
        for dates, values in [(period, report.total), (period.before(), report.before), *report.trend]:
            agrees(values, dates)
        assert [len(report.by_team), len(report.by_case_type), len(report.by_route)] == [2, 3, 3]
        for name, values in report.by_team:
            agrees(values, period, team=teams[name])
        for name, values in report.by_case_type:
            agrees(values, period, case_type=types[name])
        for name, values in report.by_route:
            agrees(values, period, route="" if name == "Not recorded" else name)
    narrowed = management_report(past.reader, period, unit.team, types["A"]).total
    assert narrowed.keys() == MEASURES.keys() - OF_REFERRALS.keys()
    agrees(narrowed, period, team=unit.team, case_type=types["A"])
