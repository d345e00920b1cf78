"""Whether a model has been fitted to the cases that it is about to be judged on.

A fit notes digests of its longest histories in the model file. They hold no name, date or value, and they
still match when the cases are renumbered, exported or followed for longer.
"""

from datetime import date
from functools import partial
from hashlib import sha256

import polars as pl

from casebayes.evidence import Reports
from casebayes.model import Model
from casebayes.parts import Parts

DIGESTS_KEPT = 16
_DISTINCTIVE_FROM = 5
"""A history with fewer reports may well be someone else's too, so its case's reference goes in its digest."""


def fitted_cases(parts: Parts[Reports], model: Model, until: date) -> list[str]:
    """The model's entry under ``fitted_cases``, once it is fitted to these reports."""
    longest = sorted(one for own in parts.map(partial(_longest, until)) for one in own)[-DIGESTS_KEPT:]
    return sorted({*(digest for _, digest in longest), *model.fitted_cases.get(until.isoformat(), [])})


def fitted_until(model: Model, reports: Reports) -> date | None:
    """The latest day up to which the model was fitted to any of these cases."""
    for until in sorted(map(date.fromisoformat, model.fitted_cases), reverse=True):
        digests = set(model.fitted_cases[until.isoformat()])
        if any(digest in digests for _, digest in _digests(_observed(reports, until))):
            return until
    return None


def _longest(until: date, reports: Reports) -> list[tuple[int, str]]:
    rows, length = _observed(reports, until), pl.len().over("case")
    least = rows["case"].unique_counts().top_k(DIGESTS_KEPT).min()
    return sorted(_digests(rows.filter(length >= (least or 0))))[-DIGESTS_KEPT:]


def _observed(reports: Reports, until: date) -> pl.DataFrame:
    observed = pl.col("signal").is_in([*reports.model.signals, "incident"])
    return reports.frame.filter(observed, pl.col("date") <= until)


def _digests(rows: pl.DataFrame) -> list[tuple[int, str]]:
    """Each case's number of rows, and their digest."""
    row = pl.concat_str("date", "signal", "value", separator=" ", ignore_nulls=True)
    histories = rows.group_by("case").agg(pl.len(), row.sort().str.join("\n").alias("rows"))
    return [
        (length, sha256((case * (length < _DISTINCTIVE_FROM) + text).encode()).hexdigest()[:12])
        for case, length, text in histories.iter_rows()
    ]
