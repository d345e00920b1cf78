"""Stored rows as the table that the library reads. The export is this same table."""

from datetime import date

import polars as pl
from django.db.models import QuerySet

from casebayes.web.cases.models import Case, Report
from casebayes.web.core.database import chunks, read_frame

FIRST_ROW = 2
"""The library numbers a frame's rows as if they stood under a header."""

_COLUMNS = {
    "case": pl.String,
    "date": pl.String,
    "signal": pl.String,
    "value": pl.String,
    "grade": pl.String,
    "credibility": pl.Float64,
    "origin": pl.String,
    "coverage": pl.Float64,
    "recorded": pl.String,
    "withdrawn": pl.String,
    "sequence": pl.Int64,
}
_DATES = ("date", "recorded", "withdrawn")
_CASES_AT_ONCE = 2000


def rows_frame(cases: Case | QuerySet[Case], known_on: date | None = None) -> pl.DataFrame:
    """Every row of the cases, withdrawn ones too, in order of entry. ``sequence`` is the report's id."""
    if isinstance(cases, Case):
        return frame_for({cases.pk: cases.reference}, known_on)
    return frame_for(dict(cases.values_list("pk", "reference")), known_on)


def unnamed_frame(cases: QuerySet[Case]) -> pl.DataFrame:
    """The same rows for a modeller, with numbers in place of references and origins."""
    frame = frame_for({pk: str(pk) for pk in cases.values_list("pk", flat=True)})
    return frame.with_columns(pl.col("origin").str.to_lowercase().rank("dense").cast(pl.String))


def frame_for(names: dict[int, str], known_on: date | None = None) -> pl.DataFrame:
    """The rows of the cases with these ids, under the names given."""
    fields = [*list(_COLUMNS)[:-1], "pk"]
    reports = Report.objects.filter(recorded__lte=known_on) if known_on else Report.objects.all()
    schema = _COLUMNS | {"case": pl.Int64}
    parts = [pl.DataFrame(schema=schema)]
    for ids in chunks(sorted(names), _CASES_AT_ONCE):
        parts.append(read_frame(reports.filter(case__in=ids).values_list(*fields), schema))
    return (
        pl.concat(parts)
        .sort("sequence")
        .with_columns(
            pl.col("case").replace_strict(names, return_dtype=pl.String).cast(pl.String),
            pl.col(*_DATES).str.to_date("%Y-%m-%d"),
            pl.col("value", "grade", "origin").replace("", None),
        )
    )


def report_id(frame: pl.DataFrame, row: int) -> int:
    """The stored report behind a row number that the library gave for ``frame``."""
    return int(frame["sequence"][row - FIRST_ROW])
