"""Working out a management report. It takes the same few queries however many cases there are."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import polars as pl

from casebayes.web.cases.models import Label, fold_name
from casebayes.web.casework.supervision.management_report import facts
from casebayes.web.casework.supervision.management_report.measures import (
    MEASURES,
    OF_REFERRALS,
    MeasureUnit,
    Values,
)
from casebayes.web.casework.supervision.management_report.periods import Period
from casebayes.web.casework.supervision.management_report.stored import Stored, read_stored
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record

FEWEST_ON_A_ROUTE = 3
"""A route is free text, so one that is used less often may be a person's name, and is not shown."""
MOST_ROUTES = 20
OTHER_ROUTES, NO_ROUTE, NO_TYPE = "Other routes", "Not recorded", "No type"
BY_ROUTE = (*OF_REFERRALS, "opened")

_AMOUNT = pl.col("amount")
_NOTHING: Values = {name: 0 if each.unit is MeasureUnit.COUNT else None for name, each in MEASURES.items()}


@dataclass(frozen=True)
class ManagementReport:
    """Limited to a ``case_type``, it has none of the measures of referrals."""

    period: Period
    team: Team | None
    case_type: Label | None
    total: Values
    before: Values
    step: str
    trend: list[tuple[Period, Values]]
    by_route: list[tuple[str, Values]]
    by_team: list[tuple[str, Values]]
    by_case_type: list[tuple[str, Values]]


def management_report(
    user: User, period: Period, team: Team | None = None, case_type: Label | None = None
) -> ManagementReport:
    """The figures for a period, from what the user may see today."""
    SUPERVISORS.require(user)
    stored = _with_routes_named(read_stored(user))
    if team:
        stored = replace(
            stored, cases=stored.cases.filter(team=team.pk), referrals=stored.referrals.filter(team=team.pk)
        )
    if case_type:
        stored = replace(
            stored, cases=stored.cases.filter(case_type=case_type.pk), referrals=stored.referrals.clear()
        )
    (step, steps), before = period.steps(), period.before()
    days = {before.eve, period.eve, *(each.until for each in steps)}
    tally = _Tally(facts.events(stored), facts.open_cases(stored, days))
    of_cases = [name for name in MEASURES if name not in OF_REFERRALS]
    names = of_cases if case_type else list(MEASURES)

    def whole(dates: Period) -> Values:
        return _only(tally.by(pl.lit(0), dates)[0], names)

    def grouped(column: str, labels: dict[Any, str], shown: list[str]) -> list[tuple[str, Values]]:
        found = tally.by(pl.col(column), period)
        rows = [(label, _only(found[key], shown)) for key, label in labels.items() if key in found]
        return [(label, values) for label, values in rows if any(values.values())]

    types = dict(Label.objects.filter(kind=Label.Kind.TYPE).values_list("pk", "name"))
    report = ManagementReport(
        period,
        team,
        case_type,
        total=whole(period),
        before=whole(before),
        step=step,
        trend=[(each, whole(each)) for each in steps],
        by_route=_by_route(tally, period, [name for name in BY_ROUTE if name in names]),
        by_team=grouped("team", dict(Team.objects.order_by("name").values_list("pk", "name")), names),
        by_case_type=grouped("case_type", {**types, None: NO_TYPE}, of_cases),
    )
    record(user, "management.report", since=period.since, until=period.until, team=team, label=case_type)
    return report


@dataclass(frozen=True)
class _Tally:
    events: pl.DataFrame
    open_cases: pl.DataFrame

    def by(self, key: pl.Expr, period: Period) -> defaultdict[Any, Values]:
        found = self.events_by(key, period)
        for group, _, count in self._open_on(period.eve, key):
            _add(found[group], "open_at_start", count)
        for group, name, count in self._open_on(period.until, key):
            _add(found[group], "open_at_end", count)
            _add(found[group], name, count)
        return found

    def events_by(self, key: pl.Expr, period: Period) -> defaultdict[Any, Values]:
        within = self.events.filter(pl.col("day").is_between(period.since, period.until))
        totals = (
            within.with_columns(key=key)
            .group_by("key", "measure")
            .agg(
                pl.len(),
                half=_reached_by(1, 2),
                most=_reached_by(9, 10),
                median=_AMOUNT.median(),
                longest=_AMOUNT.max(),
            )
        )
        found = defaultdict[Any, Values](_NOTHING.copy)
        for group, name, count, half, most, median, longest in totals.iter_rows():
            times: dict[str, Values] = {
                "referrals": {"response_median": half, "response_nine_in_ten": most},
                "urgent_referrals": {"urgent_response_median": half},
                "referrals_waiting": {"longest_wait": longest},
                "days_open_median": {"days_open_median": median},
            }
            found[group] |= {name: count} | times.get(name, {})
        for values in found.values():
            due = sum(values[name] or 0 for name in ("actions_on_time", "actions_late", "actions_not_done"))
            values |= {
                "actions_due": due,
                "share_on_time": (values["actions_on_time"] or 0) / due if due else None,
            }
        return found

    def _open_on(self, day: date, key: pl.Expr) -> list[tuple[Any, ...]]:
        return self.open_cases.filter(day=day).with_columns(key=key).select("key", "measure", "count").rows()


def _reached_by(part: int, whole: int) -> pl.Expr:
    """The time within which this share had a response. Those with none come last, and give no figure."""
    return _AMOUNT.sort(nulls_last=True).get((pl.len() * part + whole - 1) // whole - 1)


def _add(values: Values, name: str, count: int) -> None:
    values[name] = (values[name] or 0) + count


def _only(values: Values, names: list[str]) -> Values:
    return {name: values[name] for name in names}


def _with_routes_named(stored: Stored) -> Stored:
    """Give each route its commonest spelling, whatever the letter case, and put the rare ones together."""
    spellings, uses = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for rows in (stored.cases, stored.referrals):
        own = Counter[str]()
        for route, count in rows["route"].value_counts().sort("route").iter_rows():
            spellings[key := fold_name(route)][route] += count
            own[key] += count
        uses |= own  # The greater, since a referral and the case that it opened are one use.
    names: dict[str, str] = {}
    for key, spelt in spellings.items():
        name = spelt.most_common(1)[0][0] if uses[key] >= FEWEST_ON_A_ROUTE else OTHER_ROUTES
        names |= dict.fromkeys(spelt, name if key else NO_ROUTE)
    renamed = pl.col("route").replace(names)
    return replace(
        stored, cases=stored.cases.with_columns(renamed), referrals=stored.referrals.with_columns(renamed)
    )


def _by_route(tally: _Tally, period: Period, names: list[str]) -> list[tuple[str, Values]]:
    """The busiest first."""
    route, last = pl.col("route"), [OTHER_ROUTES, NO_ROUTE]
    found = tally.events_by(route, period)
    used = {name: (each["referrals"] or 0, each["opened"] or 0) for name, each in found.items()}
    busiest = sorted(sorted(used.keys() - last), key=used.__getitem__, reverse=True)[:MOST_ROUTES]
    shown = [*(name for name in busiest if any(used[name])), *last]
    found = tally.events_by(pl.when(route.is_in(shown)).then(route).otherwise(pl.lit(OTHER_ROUTES)), period)
    return [
        (name, _only(found[name], names))
        for name in shown
        if found[name]["referrals"] or found[name]["opened"]
    ]
