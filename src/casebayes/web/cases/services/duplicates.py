"""Telling rows that are new from rows that are sent again, by what they say."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl
from django.db.models import QuerySet

from casebayes.web.cases.models import Report
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.validation import CheckedRows
from casebayes.web.core.database import read_frame

MARKS = ("new_key", "is_lookalike")
_CASES_AT_ONCE = 500
_EVENT = {"case_id": pl.Int64, "date": pl.String, "signal": pl.String, "value": pl.String}
_DETAILS = {
    "origin": pl.String,
    "grade": pl.String,
    "note": pl.String,
    "credibility": pl.Float64,
    "coverage": pl.Float64,
}


@dataclass(frozen=True)
class Sifted:
    rows: CheckedRows
    """With two more columns: ``new_key``, which is null for a repeat, and ``is_lookalike``."""

    @cached_property
    def new(self) -> CheckedRows:
        new = self.rows.frame.drop_nulls("new_key").with_columns(key="new_key")
        return replace(self.rows, frame=new.drop(MARKS))

    @property
    def repeats(self) -> int:
        return self.rows.frame["new_key"].null_count()

    @property
    def lookalikes(self) -> list[int]:
        """The lines of new rows that tell of the same thing as a stored report, with other details."""
        return self.rows.frame.filter("is_lookalike")["line"].to_list()

    def again(self, case_ids: pl.Series, columns: Collection[str]) -> "Sifted":
        """Sift these cases' rows afresh, since they have been given reports."""
        frame, is_affected = self.rows.frame, pl.col("case_id").is_in(case_ids.implode())
        afresh = sift(replace(self.rows, frame=frame.filter(is_affected).drop(MARKS)), columns).rows.frame
        merged = pl.concat([frame.filter(~is_affected), afresh]).sort("line", maintain_order=True)
        return Sifted(replace(self.rows, frame=merged))


def sift(checked: CheckedRows, columns: Collection[str] = tuple(_DETAILS)) -> Sifted:
    """Mark the rows that their cases hold already, withdrawn or not. ``columns`` are those supplied.

    A row with a key is known by that. Other rows that read alike are counted: if three arrive and the
    case holds two, one is new.
    """
    offered = checked.frame.with_row_index("place")
    details = [name for name in _DETAILS if name in columns]
    rows = _fingerprinted(storage.without_known_keys(offered).with_columns(event=_event()), details)
    stored = _stored(rows, details)
    is_new = pl.col("key").is_not_null() | ~pl.col("content").is_in(stored["content"].implode())
    unclaimed = stored.filter(~pl.col("content").is_in(rows["content"].implode()))
    marks = rows.filter(is_new).select(
        "place",
        # These keys matter only while the same rows are being stored twice at once.
        new_key=pl.col("key").fill_null(pl.format("import:{}", "content")),
        is_lookalike=pl.col("event").is_in(unclaimed["event"].implode()),
    )
    marked = offered.join(marks, on="place", how="left", maintain_order="left").drop("place")
    return Sifted(replace(checked, frame=marked))


def _stored(rows: pl.DataFrame, details: list[str]) -> pl.DataFrame:
    """The stored reports that tell of the same events as these rows."""
    schema = _EVENT | {name: _DETAILS[name] for name in details}
    reports = Report.objects.values_list("case", "date", "signal", "value", *details)
    frames = [_with_events(reports.none(), schema)]
    for _, some in rows.select("case_id", "date", "event").group_by(part=pl.col("case_id") // _CASES_AT_ONCE):
        days = some["date"].min(), some["date"].max()
        held = reports.filter(case__in=some["case_id"].unique().to_list(), date__range=days)
        frames.append(_with_events(held, schema).join(some, on="event", how="semi"))
    return _fingerprinted(pl.concat(frames), details).select("event", "content")


def _with_events(reports: QuerySet[Report, Any], schema: dict[str, type[pl.DataType]]) -> pl.DataFrame:
    return read_frame(reports, schema).with_columns(event=_event())


def _event() -> pl.Expr:
    return pl.concat_str(pl.col(*_EVENT).cast(pl.String).fill_null(""), separator="\0").hash()


def _fingerprinted(rows: pl.DataFrame, details: list[str]) -> pl.DataFrame:
    def text(name: str) -> pl.Expr:
        # Saving in another format may change line ends, and the last digits of a number.
        if _DETAILS.get(name) == pl.Float64:
            return pl.col(name).round(12).cast(pl.String).fill_null("")
        plain = pl.col(name).cast(pl.String).fill_null("")
        return plain.str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ")

    rows = rows.with_columns(content=pl.struct("event", *map(text, details)).hash())
    nth = pl.col("content").rank("ordinal") - pl.col("content").rank("min")
    return rows.with_columns(content=pl.struct("content", nth=nth).hash())
