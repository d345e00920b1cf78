"""Telling rows that are new from rows that are sent again, by what they say."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl
from django.db.models import TextField
from django.db.models.functions import Cast

from casebayes.web.cases.models import Report
from casebayes.web.cases.services import storing
from casebayes.web.cases.services.checking import CheckedRows
from casebayes.web.database import chunks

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
    stored = _stored(rows["case_id"].unique().sort().to_list(), details)
    rows = _fingerprinted(rows, details)
    is_new = pl.col("key").is_not_null() | ~pl.col("content").is_in(stored["content"].implode())
    unclaimed = stored.filter(~pl.col("content").is_in(rows["content"].implode()))
    new = rows.filter(is_new)
    lookalikes = new.filter(pl.col("event").is_in(unclaimed["event"].implode()))["line"].to_list()
    # These keys matter only while the same rows are being stored twice at once.
    new = new.with_columns(pl.col("key").fill_null(pl.format("import:{}", "content")))
    return Sifted(
        replace(checked, frame=new.drop("event", "content")), len(checked.frame) - len(new), lookalikes
    )


def _stored(case_ids: list[int], details: list[str]) -> pl.DataFrame:
    schema = _EVENT | {name: _DETAILS[name] for name in details}
    reports = Report.objects.values_list("case", Cast("date", TextField()), "signal", "value", *details)
    frames = [pl.DataFrame(schema=schema)]
    for some in chunks(case_ids, 2000):
        frames.append(pl.DataFrame(list(reports.filter(case__in=some)), schema=schema, orient="row"))
    return _fingerprinted(pl.concat(frames), details).select("event", "content")


def _fingerprinted(rows: pl.DataFrame, details: list[str]) -> pl.DataFrame:
    def text(name: str) -> pl.Expr:
        # Saving in another format may change line ends, and the last digits of a number.
        if _DETAILS.get(name) == pl.Float64:
            return pl.col(name).round(12).cast(pl.String).fill_null("")
        plain = pl.col(name).cast(pl.String).fill_null("")
        return plain.str.to_lowercase().str.replace_all(r"\s+", " ") if name in _DETAILS else plain

    rows = rows.with_columns(event=pl.concat_str(map(text, _EVENT), separator="\0").hash())
    rows = rows.with_columns(content=pl.struct("event", *map(text, details)).hash())
    return rows.with_columns(content=pl.struct("content", nth=pl.int_range(pl.len()).over("content")).hash())
