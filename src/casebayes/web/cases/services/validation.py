"""Checking new rows before any is stored: the library's rules, and those that only the app has."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from itertools import compress
from typing import ParamSpec, TypeVar

import polars as pl
from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.evidence import REPORT_COLUMNS, read_reports
from casebayes.model import Model
from casebayes.tables import RowFaults, read_table
from casebayes.web.cases.models import REPORT_FIELDS, Case, Handling, Nature, reference_key
from casebayes.web.cases.services.frames import FIRST_ROW
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import read_frame

P = ParamSpec("P")
T = TypeVar("T")

_LIBRARY_COLUMNS = [column.name for column in REPORT_COLUMNS]
ROW_COLUMNS = (*REPORT_COLUMNS, *(f.column for f in REPORT_FIELDS.values() if f.name not in _LIBRARY_COLUMNS))
SPELL_SIGNALS = ("opened", "closed")
CIRCUMSTANCE_PREFIX = "circumstance:"
_MOST_LOOKED_UP = 1_000
_RETRIES = 2


class StaleCheckError(InputError):
    """Between checking rows and storing them, a case was merged, hidden or erased, or a model changed."""

    def __init__(self) -> None:
        super().__init__("A case or its model changed meanwhile, so nothing was saved. Try again.")


def retry_if_stale(check_and_store: Callable[P, T]) -> Callable[P, T]:
    """Rows are checked outside the write lock. This starts again if the check has lapsed by the write."""

    @wraps(check_and_store)
    def retrying(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(_RETRIES):
            with suppress(StaleCheckError):
                return check_and_store(*args, **kwargs)
        return check_and_store(*args, **kwargs)

    return retrying


@dataclass(frozen=True)
class CheckedRows:
    """Rows fit to store: ``ROW_COLUMNS`` in canonical spelling, with ``line`` and ``case_id``."""

    frame: pl.DataFrame
    activation: int | None

    @property
    def cases(self) -> QuerySet[Case]:
        return Case.objects.filter(pk__in=self.frame["case_id"].unique().to_list())

    def require_current(self, user: User) -> None:
        """Raise ``StaleCheckError`` unless the check still holds. Call it in the transaction that stores."""
        if latest_activation() != self.activation or not cases_still_match(user, self.frame):
            raise StaleCheckError


def check_rows(user: User, rows: pl.DataFrame, *, keep_recorded: bool = False) -> CheckedRows:
    """Check rows for cases that the user may change, or raise one error that lists every faulty row.

    ``rows`` has ``ROW_COLUMNS``, with references under ``case``; a ``line`` column numbers its faults. Rows
    are recorded today, unless ``keep_recorded`` brings over the dates on which another system knew them.
    """
    return check_matched_rows(with_case_ids(user, parse_rows(rows)), keep_recorded=keep_recorded)


def check_matched_rows(frame: pl.DataFrame, *, keep_recorded: bool = False) -> CheckedRows:
    """Like ``check_rows``, for rows that have been through ``parse_rows`` and ``with_case_ids``."""
    activation, faults = latest_activation(), RowFaults()
    faults.add(
        frame.filter(pl.col("case_id").is_null()),
        lambda row: f"you have no case {quote(row['case'])}; open it first, since reports open no case",
        "case",
    )
    parts = [
        _read(part, live_version(part["model_id"][0]).definition, faults)
        for part in frame.drop_nulls("case_id").partition_by("model_id")
    ]
    frame = with_defaults(pl.concat(parts) if parts else frame.clear(), keep_recorded)
    apply_app_rules(frame, faults)
    faults.raise_any("Nothing was saved:")
    return CheckedRows(frame.sort("line", maintain_order=True), activation)


def with_defaults(frame: pl.DataFrame, keep_recorded: bool = False) -> pl.DataFrame:
    today = pl.lit(timezone.localdate())
    return frame.with_columns(
        pl.col("handling").str.to_uppercase().fill_null(Handling.CONDITIONS.value),
        pl.col("nature").str.to_lowercase(),
        recorded=pl.coalesce("recorded", pl.min_horizontal("date", today)) if keep_recorded else today,
    )


def latest_activation() -> int | None:
    latest: int | None = Activation.objects.aggregate(latest=Max("pk"))["latest"]
    return latest


def parse_rows(rows: pl.DataFrame) -> pl.DataFrame:
    if "line" not in rows.columns:
        return read_table(rows, ROW_COLUMNS).frame
    try:
        frame = read_table(rows.drop("line"), ROW_COLUMNS).frame
    except InputError as error:
        raise InputError(error.summary, _renumbered(error, rows["line"]), error.total) from error
    return frame.with_columns(line=rows["line"].cast(pl.Int64).gather(frame["line"] - FIRST_ROW))


def with_case_ids(user: User, rows: pl.DataFrame) -> pl.DataFrame:
    """Add each row's ``case_id`` and ``model_id``. They are null if the user may change no such case."""
    return rows.join(resolve_references(user, rows["case"]), on="case", how="left", maintain_order="left")


def cases_still_match(user: User, rows: pl.DataFrame) -> bool:
    """Whether ``with_case_ids`` would give these rows the same cases and models now."""
    then = rows.select("case", "case_id", "model_id").unique("case").sort("case")
    return then.drop_nulls().equals(resolve_references(user, then["case"]).sort("case"))


def resolve_references(user: User, references: pl.Series) -> pl.DataFrame:
    """The ``case_id`` and ``model_id`` that each reference leads to, through any merge, for this user."""
    keys = {text: reference_key(text) for text in references.unique() if "\0" not in text}
    mine = workable_cases(user)
    cases = mine.filter(Q(merged_into=None) | Exists(mine.filter(pk=OuterRef("merged_into")))).values_list(
        "reference_key", Coalesce("merged_into", "pk", output_field=BigIntegerField()), "model"
    )
    schema: dict[str, type[pl.DataType]] = {"key": pl.String, "case_id": pl.Int64, "model_id": pl.Int64}
    wanted = list({*keys.values()})
    # One scan of the user's cases is far quicker than looking up thousands of keys.
    found = read_frame(
        cases.filter(reference_key__in=wanted) if len(wanted) <= _MOST_LOOKED_UP else cases, schema
    )
    asked = pl.DataFrame(
        [list(keys), list(keys.values())], {"case": pl.String, "key": pl.String}, orient="col"
    )
    return asked.join(found, on="key").drop("key")


def _read(part: pl.DataFrame, model: Model, faults: RowFaults) -> pl.DataFrame:
    """One model's rows as the library spells them. Its faults are renumbered to the caller's lines."""
    try:
        read = read_reports(
            part.with_columns(case=pl.col("case_id").cast(pl.String))[_LIBRARY_COLUMNS], model
        )
    except InputError as error:
        if not error.faults:
            raise
        faults.extend(_renumbered(error, part["line"]), error.total)
        return part
    part = part.with_columns(read.frame.select("signal", "value", "grade"))
    is_restraint = pl.col("signal").is_in(restraint_signals(model)) & (pl.col("value") == "start")
    faults.add(
        part.filter(is_restraint & (pl.col("date") > timezone.localdate())),
        lambda row: f"{row['date']} is in the future; record that a person is held only once they are",
        "date",
    )
    return part


def restraint_signals(model: Model) -> list[str]:
    return [CIRCUMSTANCE_PREFIX + name for name, each in model.circumstances.items() if each.restrains]


def _renumbered(error: InputError, lines: pl.Series) -> list[Fault]:
    return [fault.at_row(lines[fault.row - FIRST_ROW]) if fault.row else fault for fault in error.faults]


def apply_app_rules(frame: pl.DataFrame, faults: RowFaults) -> None:
    today, signal = timezone.localdate(), pl.col("signal")
    may_be_planned = signal.str.to_lowercase().str.starts_with(CIRCUMSTANCE_PREFIX)
    rules = [
        ("signal", signal.is_in(SPELL_SIGNALS), "is not a report; open or close the case itself"),
        ("handling", ~pl.col("handling").is_in(Handling.values), "is not a handling code; expected P or C"),
        ("nature", ~pl.col("nature").is_in(Nature.values), "is neither fact nor opinion"),
        ("date", (pl.col("date") > today) & ~may_be_planned, "is in the future"),
        *((name, pl.col(name) > today, "is in the future") for name in ("recorded", "withdrawn")),
        ("withdrawn", pl.col("withdrawn") < pl.col("recorded"), "is before the row was recorded"),
    ]
    for name, field in REPORT_FIELDS.items():
        if field.model_field.choices or not (longest := field.model_field.max_length):
            continue
        rules.append((name, pl.col(name).str.len_chars() > longest, f"is over {longest:,} characters"))
        rules.append((name, pl.col(name).str.contains("\0", literal=True), "holds a null character"))
    broken = frame.select(rule.any().alias(str(at)) for at, (_, rule, _) in enumerate(rules)).row(0)
    for name, rule, problem in compress(rules, broken):
        described = frame.filter(rule).select(
            "line", text=pl.col(name).cast(pl.String), problem=pl.lit(problem)
        )
        faults.add(described, lambda row: f"{quote(row['text'])} {row['problem']}", name)
    unexplained = frame.filter((signal == "override") & pl.col("note").is_null())
    faults.add(unexplained, lambda _: "an override needs a reason", "note")
