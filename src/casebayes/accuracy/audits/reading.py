"""From a table of scores and outcomes to the arrays of an audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from casebayes import checks
from casebayes.accuracy.audits.analysis import SampleOrigin
from casebayes.accuracy.audits.columns import check_counts, labels, outcome_column, outcomes, read_columns
from casebayes.accuracy.audits.sample import Sample, ScoreColumn
from casebayes.accuracy.scales import Labels, ScoreScale
from casebayes.errors import InputError, Parameter, Remedy, quote, suggest
from casebayes.kernels import Bools
from casebayes.tables import Column, ReadOptions, RowFaults, Source, TypedTable, raise_faults
from casebayes.tables.outliers import check_dates, check_missing_codes, check_not_future
from casebayes.tables.recoding import NA_IN_CATEGORIES

Period = Literal["month", "quarter", "year"]

MOST_RATINGS = 8
_PERIODS = {"month": ("1mo", "%Y-%m"), "quarter": ("1q", "%Y Q%q"), "year": ("1y", "%Y")}


@dataclass(frozen=True, kw_only=True)
class AuditLayout:
    """Which column is which, and how to read them. `casebayes.audit` describes each field."""

    score: str
    outcome: str
    compare: Sequence[str]
    groups: Sequence[str]
    weight: str | None
    date: str | None
    period: Period
    intervened: str | None
    positive: str | None
    levels: Sequence[str]
    lower_is_riskier: bool


def read_sample(
    source: Source, layout: AuditLayout, options: ReadOptions | None
) -> tuple[Sample, Bools | None, SampleOrigin]:
    """The usable rows, which of them got an intervention, and an account of what was left out."""
    _check(layout)
    ratings = {"score": layout.score} | {f"compare {at}": name for at, name in enumerate(layout.compare, 1)}
    groups = {"group" + f" {at + 1}" * bool(at): name for at, name in enumerate(layout.groups)}
    optional = {"weight": layout.weight, "date": layout.date, "intervened": layout.intervened}
    headings = ratings | groups | {"outcome": layout.outcome}
    headings |= {name: heading for name, heading in optional.items() if heading is not None}
    rating = Column("score", "text" if layout.levels else "number", blank_ok=True)
    if layout.levels and NA_IN_CATEGORIES.isdisjoint(map(str.lower, layout.levels)):
        rating = replace(rating, role="category")
    columns = [
        *(replace(rating, name=name) for name in ratings),
        *(Column(name, blank_ok=True, role="category") for name in groups),
        outcome_column(layout.positive),
        Column("weight", "number", blank_ok=True),
        Column("date", "date", blank_ok=True),
        Column("intervened", "boolean", blank_ok=True),
    ]
    table = _read(source, [column for column in columns if column.name in headings], headings, options)

    scored = {name: _scores(table, name, layout) for name in ratings}
    _refuse_outliers(table, [name for name, (_, scale) in scored.items() if not scale.levels])
    whole = table.frame.with_columns(
        outcomes(table, layout.positive), *(cells for cells, _ in scored.values())
    )
    frame = whole.drop_nulls(
        [name for name in ("score", "outcome", "weight", "intervened") if name in headings]
    )
    rows_left_out = whole.height - frame.height
    if layout.weight is not None:
        check_counts(table, "weight")
        frame = frame.filter(pl.col("weight") > 0)
    if frame.is_empty():
        raise InputError(f"{table.name} has nobody with both a score and an outcome.")

    weights = None if layout.weight is None else frame["weight"].to_numpy()
    sample = Sample(
        tuple(_rating(table.found[name], frame[name], scale) for name, (_, scale) in scored.items()),
        frame["outcome"].to_numpy(),
        weights,
        labels(frame.select(pl.concat_str(list(groups), separator=", ")).to_series(), "groups")
        if groups
        else None,
        None if layout.date is None else _periods(frame["date"], layout.period),
    )
    read = SampleOrigin(
        source=table.name,
        outcome=table.found["outcome"],
        rows=whole.height,
        rows_left_out=rows_left_out,
        blanks={table.found[name]: blanks for name in headings if (blanks := whole[name].null_count())},
        fractional_weights=weights is not None and bool((weights != np.floor(weights)).any()),
    )
    return sample, None if layout.intervened is None else frame["intervened"].to_numpy(), read


def _refuse_outliers(table: TypedTable, scores: list[str]) -> None:
    faults = RowFaults()
    for name in scores:
        check_missing_codes(table, name, table.numbers(table.frame[name]), faults)
    check_dates(table, ["date"], faults)
    check_not_future(table, ["date"], faults)
    try:
        faults.raise_any(f"{table.name} has values that can hardly be meant.")
    except InputError as error:
        headed = [fault.at_row(fault.row or 0, table.found[fault.column or ""]) for fault in error.faults]
        raise InputError(error.summary, headed, error.total) from None


def _check(layout: AuditLayout) -> None:
    if layout.period not in _PERIODS:
        checks.refuse("period", f"got {quote(layout.period)}; {suggest(layout.period, _PERIODS)}")
    rated = [heading.strip().casefold() for heading in (layout.score, *layout.compare)]
    if len(rated) > MOST_RATINGS:
        checks.refuse("compare", f"got {len(rated)} ratings in all; the limit is {MOST_RATINGS}")
    if len(set(rated)) < len(rated):
        checks.refuse("compare", "a rating is named twice")
    if layout.outcome.strip().casefold() in rated:
        checks.refuse("outcome", f"{quote(layout.outcome)} is also given as a score")
    if "" in layout.levels or len({level.lower() for level in layout.levels}) < len(layout.levels):
        checks.refuse("levels", "expected different, non-empty names, from the least risky to the riskiest")


def _read(
    source: Source, columns: list[Column], headings: dict[str, str], options: ReadOptions | None
) -> TypedTable:
    try:
        return read_columns(source, columns, headings, options)
    except InputError as error:
        # Where a whole column is in words, the cure is an option that the reader knows nothing of.
        kinds = {column.name: column.kind for column in columns}
        faulty = {fault.column for fault in error.faults if fault.row and fault.column}
        remedies = list(error.remedies)
        if any(kinds[name] == "number" for name in faulty - {"weight"}):
            remedies.append(Remedy("if ratings are words, give their order with", Parameter("levels")))
        if "outcome" in faulty:
            remedies.append(
                Remedy("if outcomes are other words, name the bad one with", Parameter("positive"))
            )
        faults = [
            fault.at_row(fault.row, headings.get(fault.column or ""))
            if fault.row
            else replace(fault, remedies=())
            for fault in error.faults
        ]
        raise InputError(error.summary, faults, error.total, remedies=remedies) from None


def _scores(table: TypedTable, name: str, layout: AuditLayout) -> tuple[pl.Series, ScoreScale]:
    """A column as numbers on which higher is riskier. Beside ratings in words, others may be numbers."""
    cells = table.frame[name]
    reverse = layout.lower_is_riskier and name == "score"
    if layout.levels:
        order = {level.lower(): float(rank) for rank, level in enumerate(layout.levels)}
        ranks = cells.str.to_lowercase().replace_strict(order, default=None, return_dtype=pl.Float64)
        if ranks.null_count() == cells.null_count():
            if reverse:
                checks.refuse("lower_is_riskier", "the levels already give the order, least risky first")
            return ranks, ScoreScale(levels=tuple(layout.levels))
        numbers = table.numbers(cells)
        likelier = min(numbers, ranks, key=pl.Series.null_count)
        raise_faults(
            f"{table.name} has ratings that are not all numbers, nor all among the levels given.",
            table.frame.filter(likelier.is_null() & cells.is_not_null()),
            lambda row: f"got {quote(row[name])}; {suggest(row[name], layout.levels)}",
            table.found[name],
        )
        cells = numbers.alias(name)
    return -cells if reverse else cells, ScoreScale(lower_is_riskier=reverse)


def _rating(heading: str, cells: pl.Series, scale: ScoreScale) -> ScoreColumn:
    lowest, highest = cells.min(), cells.max()
    bounded = isinstance(lowest, float) and isinstance(highest, float) and lowest >= 0 and highest <= 1
    return ScoreColumn(heading, cells.to_numpy(), scale, probabilities=bounded and scale == ScoreScale())


def _periods(dates: pl.Series, period: Period) -> Labels:
    every, spelling = _PERIODS[period]
    starts = dates.dt.truncate(every)
    in_order = starts.drop_nulls().unique().sort()
    names = labels(in_order.dt.strftime(spelling), "periods").names
    codes = starts.rank("dense").fill_null(len(names) + 1) - 1
    return Labels(names, codes.cast(pl.UInt16).to_numpy())
