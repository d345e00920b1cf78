"""Stored rows as the table that the library reads. An export is this table with its other columns."""

from collections.abc import Sequence
from datetime import date

import polars as pl
from django.db.models import QuerySet

from casebayes.evidence import REPORT_COLUMNS
from casebayes.tables.dates import EARLIEST
from casebayes.web.cases.models import REPORT_FIELDS, Case, Report
from casebayes.web.core.database import chunks, read_frame

FIRST_ROW = 2
"""The library numbers a frame's rows as if they stood under a header."""

ENGINE_FIELDS = [column.name for column in REPORT_COLUMNS if column.name in REPORT_FIELDS]
# A key means something only to the system that sent it.
EXPORTED_FIELDS = ENGINE_FIELDS + [name for name in REPORT_FIELDS if name not in (*ENGINE_FIELDS, "key")]
_CASES_AT_ONCE = 2000


def rows_frame(cases: Case | QuerySet[Case], known_on: date | None = None) -> pl.DataFrame:
    """Every row of the cases, withdrawn ones too, in order of entry. ``sequence`` is the report's id."""
    if isinstance(cases, Case):
        return frame_for({cases.pk: cases.reference}, known_on)
    return _without_unreadable(frame_for(dict(cases.values_list("pk", "reference")), known_on))


def pseudonymised_frame(cases: QuerySet[Case]) -> pl.DataFrame:
    """The cases' rows for a modeller, with numbers in place of references and origins."""
    frame = _without_unreadable(frame_for({pk: str(pk) for pk in cases.values_list("pk", flat=True)}))
    return frame.with_columns(pl.col("origin").str.to_lowercase().rank("dense").cast(pl.String))


def _without_unreadable(rows: pl.DataFrame) -> pl.DataFrame:
    """Release 0.2.0 could store a date for which the library would refuse the whole table."""
    return rows.filter((pl.col("date").min() >= EARLIEST).over("case"))


def frame_for(
    names: dict[int, str], known_on: date | None = None, fields: Sequence[str] = ENGINE_FIELDS
) -> pl.DataFrame:
    """The rows of the cases with these ids, under the names given."""
    reports = Report.objects.filter(recorded__lte=known_on) if known_on else Report.objects.all()
    parts = [reports.filter(case__in=ids) for ids in chunks(sorted(names), _CASES_AT_ONCE)]
    rows = pl.concat(read_fields(part, fields) for part in parts or [reports.none()]).sort("sequence")
    case = pl.col("case_id").replace_strict(names, return_dtype=pl.String).cast(pl.String).alias("case")
    optional = [name for name in fields if REPORT_FIELDS[name].dtype == pl.String and name != "signal"]
    return rows.with_columns(pl.col(optional).replace("", None)).select(case, *fields, "sequence")


def read_fields(reports: QuerySet[Report], fields: Sequence[str]) -> pl.DataFrame:
    """These fields of the reports, in no set order, with ``case_id`` and the report's id as ``sequence``."""
    types = {name: REPORT_FIELDS[name].stored_dtype for name in fields}
    schema: dict[str, type[pl.DataType]] = {"case_id": pl.Int64, **types, "sequence": pl.Int64}
    dates = [name for name in fields if REPORT_FIELDS[name].dtype == pl.Date]
    rows = read_frame(reports.values_list("case", *fields, "pk"), schema)
    return rows.with_columns(pl.col(dates).str.to_date("%Y-%m-%d"))


def report_id(frame: pl.DataFrame, row: int) -> int:
    """The stored report behind a row number that the library gave for ``frame``."""
    return int(frame["sequence"][row - FIRST_ROW])
