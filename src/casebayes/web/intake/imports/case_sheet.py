"""A supervisor's spreadsheet of cases, with a lawful basis and its fact on every row."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypeVar

from django.utils import timezone

from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.tables import Column, Table
from casebayes.tables.faults import FAULTS_KEPT, row_fault
from casebayes.web.cases.models import Case, Report, Status, fold_name, reference_key
from casebayes.web.cases.services.opening import NewCase, check_cases, open_cases
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, update_rows, writing
from casebayes.web.intake.imports.reading import ImportOptions, combine_errors

T = TypeVar("T")

MOST_CASES = 50_000
COLUMNS = (
    Column(
        "reference",
        aliases=("case", "case id", "case ref", "case reference", "case number", "ref", "ref no.", "ref no"),
    ),
    Column("name", aliases=("full name", "subject", "person")),
    Column("lawful_basis", aliases=("basis", "legal basis"), blank_ok=True),
    Column("basis_fact", aliases=("fact", "verifiable fact", "grounds"), blank_ok=True),
    Column("aliases", required=False, aliases=("alias", "also known as", "aka")),
    Column("date_of_birth", "date", required=False, aliases=("dob", "d.o.b.", "born", "birth date")),
    Column("model", required=False),
    Column("team", required=False),
    Column("owner", required=False, aliases=("analyst", "officer", "case officer")),
    Column("area", required=False),
    Column("route", required=False, aliases=("referral route",)),
    Column("restricted", "boolean", required=False, aliases=("restricted?",)),
    Column("opened_on", "date", required=False, aliases=("opened", "date opened")),
    Column("review_on", "date", required=False, aliases=("review", "review date", "next review")),
    Column("closed_on", "date", required=False, aliases=("closed", "date closed")),
)


@dataclass(frozen=True)
class CheckedCases:
    user: User
    news: list[NewCase]
    closings: dict[int, date]
    """By place in ``news``."""
    repeats: int

    @property
    def counts(self) -> dict[str, Any]:
        return {"new": len(self.news), "closed": len(self.closings), "repeats": self.repeats}

    def store(self, progress: Callable[[float], None], finish: Callable[[dict[str, Any]], None]) -> None:
        def alongside(cases: list[Case]) -> None:
            # These were closed before they came here, so there is no closure to sign off.
            closed = [(cases[place], day) for place, day in self.closings.items()]
            Report.objects.bulk_create(
                Report(case=case, date=day, recorded=day, signal="closed", author=self.user)
                for case, day in closed
            )
            changes = [(Status.CLOSED.value, day.isoformat(), case.pk) for case, day in closed]
            update_rows(Case, ["status", "closed_on"], changes)
            finish(self.counts)

        if self.news:
            open_cases(self.user, self.news, alongside)
        else:
            with writing():
                finish(self.counts)


class _ByName(Generic[T]):
    """Finds what a cell names, whatever its letter case and accents."""

    def __init__(self, column: str, named: Iterable[tuple[str, T]], usual: T | None) -> None:
        self._column, self._usual, self._names = column, usual, dict[str, str]()
        self._found: dict[str, set[T]] = {}
        for name, thing in named:
            self._names[fold_name(name)] = name
            self._found.setdefault(fold_name(name), set()).add(thing)

    def find(self, row: dict[str, Any], faults: list[Fault]) -> T | None:
        text = row[self._column]
        found = self._found.get(fold_name(text or ""), set())
        if len(found) == 1 or (not text and self._usual):
            return next(iter(found), self._usual)
        if not text:
            problem = f"is blank; fill it in, or choose a {self._column} for such rows on this page"
        elif found:
            problem = f"{quote(text)} could be more than one; give a username for a person"
        else:
            hint = suggest(text, self._names.values()) if len(faults) < FAULTS_KEPT else ""
            problem = f"{quote(text)} is not known; {hint}"
        faults.append(row_fault(row["line"], problem, self._column))
        return None


def check(user: User, table: Table, choices: ImportOptions, findings: dict[str, Any]) -> CheckedCases:
    """Check every row. One whose reference and name are already a case of the user's is left out."""
    SUPERVISORS.require(user)
    if len(table.frame) > MOST_CASES:
        raise InputError(f"The file has {len(table.frame):,} cases; the most at once is {MOST_CASES:,}.")
    teams, models, today = user.teams.all(), usable_models(), timezone.localdate()
    staff = CASEWORKERS.users().filter(teams__in=teams)
    finders: dict[str, _ByName[Any]] = {
        "team": _ByName("team", ((t.name, t) for t in teams), choices.team_of(user)),
        "model": _ByName(
            "model", ((m.name, m) for m in models), models.filter(pk=choices.model or 0).first()
        ),
        "owner": _ByName("owner", ((name, u) for u in staff for name in (u.name, u.username)), user),
    }
    rows = _not_yet_held(user, table.frame.to_dicts())
    news, closings, faults = list[NewCase](), dict[int, date](), list[Fault]()
    for row in rows:
        named: dict[str, Any] = {name: finder.find(row, faults) for name, finder in finders.items()}
        opened, closed = row["opened_on"] or today, row["closed_on"]
        if closed and not opened < closed <= today:
            problem = f"{closed} must be after the date opened ({opened}), and not in the future"
            faults.append(row_fault(row["line"], problem, "closed_on"))
        if all(named.values()):
            closings |= {len(news): closed} if closed else {}
            news.append(_new_case(row, opened, named))
    errors = [InputError("No case was opened:", faults[:FAULTS_KEPT], len(faults))] if faults else []
    try:
        check_cases(user, news)
    except InputError as error:
        errors.append(error)
    if errors:
        raise combine_errors(errors)
    return CheckedCases(user, news, closings, len(table.frame) - len(rows))


def _new_case(row: dict[str, Any], opened: date, named: dict[str, Any]) -> NewCase:
    texts = ("reference", "name", "lawful_basis", "basis_fact", "area", "route")
    cells: dict[str, Any] = {name: row[name] or "" for name in texts}
    cells |= {name: row[name] for name in ("date_of_birth", "review_on", "line")}
    return NewCase(
        **named,
        **cells,
        aliases=[alias for alias in re.split(r"\s*[;|\r\n]\s*", row["aliases"] or "") if alias],
        restricted=bool(row["restricted"]),
        opened_on=opened,
        recorded=min(opened, timezone.localdate()),
    )


def _not_yet_held(user: User, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    cases = visible_cases(user).values_list("reference_key", "subject__folded_name")
    keys = [reference_key(row["reference"]).replace("\0", " ") for row in rows]
    held = {pair for some in chunks(keys) for pair in cases.filter(reference_key__in=some)}
    return [row for row, key in zip(rows, keys, strict=True) if (key, fold_name(row["name"])) not in held]
