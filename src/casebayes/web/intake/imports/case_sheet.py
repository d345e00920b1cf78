"""A supervisor's spreadsheet of cases, with a lawful basis and its fact on every row."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Generic, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils import timezone

from casebayes.errors import Fault, InputError, Parameter, Remedy
from casebayes.reporting import quantities
from casebayes.tables import Column, RowFaults, read_table
from casebayes.tables.faults import FAULTS_KEPT, row_fault
from casebayes.tables.grid import Grid
from casebayes.tables.outliers import check_dates, check_placeholders
from casebayes.web.cases.models import Batch, Case, Edit, Label, Report, Status, fold_name, reference_key
from casebayes.web.cases.services.history import RECENT
from casebayes.web.cases.services.labels import SEPARATORS, labels_in_use
from casebayes.web.cases.services.opening import CaseToOpen, check_cases, open_cases
from casebayes.web.catalogue.versions import usable_models
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, update_rows, writing
from casebayes.web.intake.imports.questions import LEAVE_OUT, Questions
from casebayes.web.intake.imports.reading import SAME_PERSON, Finish, ImportOptions, combine_errors
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.models import Referral

T = TypeVar("T")

MOST_CASES = 50_000
_DAYS_TO_CATCH_UP = 28
COLUMNS = (
    Column(
        "reference",
        aliases=("case", "case id", "case ref", "case reference", "case number", "ref", "ref no.", "ref no"),
        role="reference",
    ),
    Column("name", aliases=("full name", "subject", "person")),
    Column("lawful_basis", aliases=("basis", "legal basis"), blank_ok=True),
    Column("basis_fact", aliases=("fact", "verifiable fact", "grounds"), blank_ok=True),
    Column("aliases", required=False, aliases=("alias", "also known as", "aka")),
    Column(
        "date_of_birth", "date", required=False, aliases=("dob", "d.o.b.", "born", "birth date"), role="birth"
    ),
    Column("model", required=False),
    Column("team", required=False),
    Column("owner", required=False, aliases=("analyst", "officer", "case officer")),
    Column("area", required=False),
    Column("route", required=False, aliases=("referral route",)),
    Column("case_type", required=False, aliases=("type of case",)),
    Column("tags", required=False),
    Column("restricted", required=False, aliases=("restricted?",)),
    Column("status", required=False, aliases=("case status", "open or closed")),
    Column("opened_on", "date", required=False, aliases=("opened", "date opened")),
    Column("review_on", "date", required=False, aliases=("review", "review date", "next review")),
    Column("closed_on", "date", required=False, aliases=("closed", "date closed")),
)
_WORDED_COLUMNS = ("team", "model", "owner", "status", "restricted", "case_type", "tags", SAME_PERSON)
_YES_AND_NO = {"yes": ["Yes", "y", "true", "t", "1"], "no": ["No", "n", "false", "f", "0"]}


@dataclass(frozen=True)
class CheckedCases:
    user: User
    news: list[CaseToOpen]
    closings: dict[int, date]
    """By place in ``news``."""
    repeats: int
    waiting: dict[int, str]
    """The ids of intake items that hold the user's own imported reports for these cases, with their keys."""
    rescheduled: int

    @property
    def counts(self) -> dict[str, Any]:
        occasional = {"waiting": len(self.waiting), "rescheduled": self.rescheduled}
        usual = {"new": len(self.news), "closed": len(self.closings), "repeats": self.repeats}
        return usual | {name: count for name, count in occasional.items() if count}

    def store(self, progress: Callable[[float], None], finish: Finish) -> None:
        def alongside(cases: list[Case]) -> None:
            # These were closed before they came here, so there is no closure to sign off.
            closed = [(cases[place], day) for place, day in self.closings.items()]
            Report.objects.bulk_create(
                Report(case=case, date=day, recorded=day, signal="closed", author=self.user)
                for case, day in closed
            )
            changes = [(Status.CLOSED.value, day.isoformat(), case.pk) for case, day in closed]
            update_rows(Case, ["status", "closed_on"], changes)
            batch = Batch.objects.create(author=self.user, published_at=timezone.now())
            for some in chunks(cases):
                Report.objects.filter(case__in=some).update(batch=batch)
            finish(self.counts, batch)

        if self.news:
            cases = {case.reference_key: case for case in open_cases(self.user, self.news, alongside)}
            for item, key in self.waiting.items():
                # An item that someone has dealt with, or whose case is hidden from the user, stays as it is.
                with suppress(InputError, Http404, PermissionDenied):
                    triage.attach(self.user, Referral(pk=item), cases[key])
        else:
            with writing():
                finish(self.counts, None)


class _ByName(Generic[T]):
    """Finds what a cell names, whatever its letter case and accents, and asks about a name that is not known.

    Each of ``things`` is under the key that a saved answer holds, with its names. The first is shown.
    """

    def __init__(
        self, column: str, things: dict[str, tuple[T, list[str]]], usual: T | None, questions: Questions
    ) -> None:
        self._column, self._things, self._usual, self._questions = column, things, usual, questions
        self._meanings = {key: names[0] for key, (_, names) in things.items()}
        self._found: dict[str, set[str]] = {}
        for key, (_, names) in things.items():
            for name in names:
                self._found.setdefault(fold_name(name), set()).add(key)

    def find(self, row: dict[str, Any], faults: list[Fault]) -> T | None:
        if not (text := row[self._column]):
            if self._usual is None:
                problem = f"is blank; fill it in, or choose a {self._column} for such rows on this page"
                faults.append(row_fault(row["line"], problem, self._column))
            return self._usual
        found = self._found.get(fold_name(text), set())
        key = next(iter(found)) if len(found) == 1 else None
        key = key or self._questions.ask(self._column, text, self._meanings, row["line"])
        return None if key is None else self._things[key][0]


class _Labels:
    """Finds the case type or the tags that a cell names. The user may leave out a word that is on no list."""

    def __init__(self, column: str, kind: Label.Kind, questions: Questions) -> None:
        self._column, self._questions = column, questions
        self._labels = {label.folded_name: label for label in labels_in_use(kind)}
        self._meanings = {key: label.name for key, label in self._labels.items()} | {
            LEAVE_OUT: "Leave it out"
        }

    def find(self, name: str | None, line: int) -> Label | None:
        if not name:
            return None
        if (key := fold_name(name)) not in self._labels:
            key = self._questions.ask(self._column, name, self._meanings, line) or ""
        return self._labels.get(key)


def check(user: User, grid: Grid, choices: ImportOptions, questions: Questions) -> CheckedCases:
    """Check every row. One that is already a case of the user's is left out."""
    SUPERVISORS.require(user)
    table = read_table(grid, COLUMNS, choices.options_without(_WORDED_COLUMNS))
    if len(table.frame) > MOST_CASES:
        raise InputError(f"The file has {len(table.frame):,} cases; the most at once is {MOST_CASES:,}.")
    check_dates(table, ["opened_on", "closed_on", "review_on"], outliers := RowFaults())
    check_placeholders(table, "date_of_birth", outliers, before=date(1905, 1, 1))
    outliers.raise_any("No case was opened:")
    finders, today = _finders(user, choices, questions), timezone.localdate()
    news, closings, faults = list[CaseToOpen](), dict[int, date](), list[Fault]()
    types, tags = _Labels("case_type", Label.Kind.TYPE, questions), _Labels("tags", Label.Kind.TAG, questions)
    rows = _not_yet_held(user, table.frame.to_dicts(), questions)
    for row in rows:
        named: dict[str, Any] = {name: finder.find(row, faults) for name, finder in finders.items()}
        status, closed = named.pop("status"), row["closed_on"]
        if status == Status.OPEN:
            closed = None  # It was reopened, and must not drop out of sight.
        elif status == Status.CLOSED and not closed:
            closed = today
            if not choices.close_today:
                advice = Remedy("choose one under", Parameter("close_today"))
                faults.append(row_fault(row["line"], "is closed, but gives no date", "status", advice))
        opened = row["opened_on"] or closed or today
        if closed and not opened <= closed <= today:
            problem = f"{closed} must be from the date opened ({opened}) to today"
            faults.append(row_fault(row["line"], problem, "closed_on"))
        labels = {
            "case_type": types.find(row["case_type"], row["line"]),
            "tags": [tag for name in _parts(row["tags"]) if (tag := tags.find(name, row["line"]))],
        }
        if all(named.values()):
            closings |= {len(news): closed} if closed else {}
            news.append(_new_case(row, opened, named | labels))
    errors = [InputError("No case was opened:", faults[:FAULTS_KEPT], len(faults))] if faults else []
    try:
        check_cases(user, news)
    except InputError as error:
        errors.append(error)
    if errors := errors + questions.errors:
        raise combine_errors(errors)
    moved = _rescheduled(news, closings, today)
    news = [moved.get(place, new) for place, new in enumerate(news)]
    repeats = len(table.frame) - len(rows)
    return CheckedCases(user, news, closings, repeats, _waiting_for(user, news), len(moved))


def _rescheduled(news: list[CaseToOpen], closings: dict[int, date], today: date) -> dict[int, CaseToOpen]:
    """By place, the open cases whose review dates are long past, each with a new one.

    Left overdue, a neglected column would bury what is urgent on Today. The longest overdue come first.
    """
    lapsed = sorted(
        (new.review_on, place)
        for place, new in enumerate(news)
        if new.review_on and new.review_on < today - RECENT and place not in closings
    )
    return {
        place: replace(
            news[place],
            review_on=today + timedelta(1 + turn * _DAYS_TO_CATCH_UP // len(lapsed)),
            note=f"Imported with a review date of {quantities.day(due)}, which was moved as it had passed.",
        )
        for turn, (due, place) in enumerate(lapsed)
    }


def _finders(user: User, choices: ImportOptions, questions: Questions) -> dict[str, _ByName[Any]]:
    teams, models = user.teams.all(), usable_models()
    staff = CASEWORKERS.users().filter(teams__in=teams).order_by("name", "username")
    usual_model = models.filter(pk=choices.model or 0).first()
    known: dict[str, tuple[dict[str, tuple[Any, list[str]]], Any]] = {
        "team": ({team.name: (team, [team.name]) for team in teams}, choices.team_of(user)),
        "model": ({model.name: (model, [model.name]) for model in models}, usual_model),
        "owner": ({u.username: (u, [f"{u.name} ({u.username})", u.name, u.username]) for u in staff}, user),
        "status": ({status.value: (status, [status.label]) for status in Status}, ""),
        "restricted": ({word: (word, names) for word, names in _YES_AND_NO.items()}, "no"),
    }
    return {column: _ByName(column, *own, questions) for column, own in known.items()}


def _waiting_for(user: User, news: list[CaseToOpen]) -> dict[int, str]:
    keys = {reference_key(new.reference) for new in news}
    items = Referral.objects.filter(status=Referral.Status.WAITING, author=user, reports__batch__isnull=False)
    return {pk: key for pk, key in items.values_list("pk", "reference_key").distinct() if key in keys}


def _new_case(row: dict[str, Any], opened: date, named: dict[str, Any]) -> CaseToOpen:
    texts = ("reference", "name", "lawful_basis", "basis_fact", "area", "route")
    cells: dict[str, Any] = {name: row[name] or "" for name in texts}
    cells |= {name: row[name] for name in ("date_of_birth", "review_on", "line")}
    return CaseToOpen(
        **{**named, "restricted": named["restricted"] == "yes"},
        **cells,
        aliases=_parts(row["aliases"]),
        opened_on=opened,
        recorded=min(opened, timezone.localdate()),
    )


def _parts(cell: str | None) -> list[str]:
    return [part for part in re.split(rf"\s*[{SEPARATORS}\r\n]\s*", cell or "") if part]


def _not_yet_held(user: User, rows: list[dict[str, Any]], questions: Questions) -> list[dict[str, Any]]:
    """Leave out rows that have a case's reference. Ask about those with a name that it has never had."""
    keys = [reference_key(row["reference"]).replace("\0", " ") for row in rows]
    current, names = dict[str, str](), set[tuple[str, str]]()
    for some in chunks(keys):
        cases = visible_cases(user).filter(reference_key__in=some)
        current.update(cases.values_list("reference_key", "subject__name"))
        names.update(cases.values_list("reference_key", "subject__aliases__folded_name"))
        edits = Edit.objects.filter(case__in=cases, before__has_key="name").values_list(
            "case__reference_key", "before"
        )
        names.update((key, fold_name(before["name"])) for key, before in edits)
    names.update((key, fold_name(name)) for key, name in current.items())
    for row, key in zip(rows, keys, strict=True):
        if key in current and (key, fold_name(row["name"])) not in names:
            same = {"yes": f"The same person as {current[key]}: leave the row out"}
            questions.ask(SAME_PERSON, f"{row['reference']}, {row['name']}"[:200], same, row["line"])
    return [row for row, key in zip(rows, keys, strict=True) if key not in current]
