"""Telling rows that are new from rows that are sent again, by what they say."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from casebayes.web.cases.models import Report
from casebayes.web.cases.services import storing
from casebayes.web.cases.services.checking import CheckedRows
from casebayes.web.database import read_frame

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
    new: CheckedRows
    repeats: int
    lookalikes: list[int]
    """The lines of new rows that tell of the same thing as a stored report, with other details."""


def sift(checked: CheckedRows, columns: Collection[str] = tuple(_DETAILS)) -> Sifted:
    """Leave out the rows that their cases hold already, withdrawn or not. ``columns`` are those supplied.

    A row with a key is known by that. Other rows that read alike are counted: if three arrive and the
    case holds two, one is new.
    """
    rows = storing.without_known_keys(checked.frame)
    details = [name for name in _DETAILS if name in columns]
    rows = _fingerprinted(rows.with_columns(event=_event()), details)
    stored = _stored(rows, details)
    is_new = pl.col("key").is_not_null() | ~pl.col("content").is_in(stored["content"].implode())
    unclaimed = stored.filter(~pl.col("content").is_in(rows["content"].implode()))
    new = rows.filter(is_new)
    lookalikes = new.filter(pl.col("event").is_in(unclaimed["event"].implode()))["line"].to_list()
    # These keys matter only while the same rows are being stored twice at once.
    new = new.with_columns(pl.col("key").fill_null(pl.format("import:{}", "content")))
    return Sifted(
        replace(checked, frame=new.drop("event", "content")), len(checked.frame) - len(new), lookalikes
    )


def _stored(rows: pl.DataFrame, details: list[str]) -> pl.DataFrame:
    """The stored reports that tell of the same events as these rows."""
    schema = _EVENT | {name: _DETAILS[name] for name in details}
    reports = Report.objects.values_list("case", "date", "signal", "value", *details)
    frames = [read_frame(reports.none(), schema).with_columns(event=_event())]
    for _, some in rows.select("case_id", "date", "event").group_by(part=pl.col("case_id") // _CASES_AT_ONCE):
        days = some["date"].min(), some["date"].max()
        held = read_frame(
            reports.filter(case__in=some["case_id"].unique().to_list(), date__range=days), schema
        )
        frames.append(held.with_columns(event=_event()).join(some, on="event", how="semi"))
    return _fingerprinted(pl.concat(frames), details).select("event", "content")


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
    return rows.with_columns(content=pl.struct("content", nth=pl.int_range(pl.len()).over("content")).hash())
