"""An instrument's table of risk groups and outcomes."""

import math
from typing import Any

import numpy as np
import polars as pl

from casebayes import checks
from casebayes.accuracy.audits.columns import check_counts, labels, outcome_column, outcomes, read_columns
from casebayes.accuracy.audits.likelihood_ratios import RiskGroupFindings, study_risk_groups
from casebayes.accuracy.audits.report.risk_groups import risk_groups_document, risk_groups_summary
from casebayes.accuracy.figures import ratio
from casebayes.accuracy.stakes import cost_of_a_miss
from casebayes.accuracy.thresholds.operating_point import Four
from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.tables import Column, ReadOptions, Source, Table, raise_faults

_GROUP_ALIASES = ("risk group", "category", "risk category", "band", "risk level", "level")
_COUNTS = (
    Column("with_outcome", "number", aliases=("had the outcome", "events", "reoffended", "yes")),
    Column(
        "without_outcome", "number", required=False, aliases=("did not", "non events", "no"), blank_ok=False
    ),
    Column("total", "number", required=False, aliases=("people", "n"), blank_ok=False),
)
_TOTAL_ROWS = {"total", "totals", "grand total", "all", "all groups", "overall", "sum"}


class RiskGroups(Result, RiskGroupFindings):
    """What each risk group means at your base rate and costs. As a frame, it has a row for each group."""

    def summary(self) -> str:
        return risk_groups_summary(self)

    def to_document(self) -> Document:
        return risk_groups_document(self)

    def _rows(self) -> list[dict[str, Any]]:
        return [plain(group) for group in self.groups]


def risk_groups(
    source: Source,
    *,
    base_rate: float | None = None,
    miss_cost: float | None = None,
    utilities: Four | None = None,
    group: str | None = None,
    outcome: str | None = None,
    weight: str | None = None,
    positive: str | None = None,
    options: ReadOptions | None = None,
) -> RiskGroups:
    """Each risk group's likelihood ratio, its probability at your base rate, and whether it justifies action.

    Parameters
    ----------
    source
        A table with a row for each group: ``group``, ``with_outcome``, and ``without_outcome`` or ``total``.
    base_rate, miss_cost, utilities
        As for `threshold`. The base rate defaults to the table's own.
    group
        The heading of the groups, if it is something else.
    outcome, weight, positive
        For a table with a row for each person instead, as for `audit`.

    Examples
    --------
    >>> table = pl.DataFrame({"group": ["low", "high"], "with_outcome": [10, 40], "total": [310, 140]})
    >>> risk_groups(table, base_rate=0.01, miss_cost=50).groups[1].verdict
    'act'
    """
    miss_cost = cost_of_a_miss(miss_cost, utilities)
    given = {"group": group, "outcome": outcome, "weight": weight}
    headings = {name: heading for name, heading in given.items() if heading is not None}
    groups = Column("group", aliases=_GROUP_ALIASES, blank_ok=outcome is not None)
    if outcome is not None:
        columns = [
            groups,
            outcome_column(positive),
            *[Column("weight", "number", blank_ok=True)] * (weight is not None),
        ]
        table = read_columns(source, columns, headings, options)
        frame = _from_people(table, positive)
    elif weight is not None or positive is not None:
        checks.refuse("outcome", "a weight or a positive value needs a column of outcomes; name it too")
    else:
        table = read_columns(source, [groups, *_COUNTS], headings, options)
        frame = _from_counts(table)
    coded = labels(frame["group"], "groups")
    had, had_not = (np.bincount(coded.codes, frame[side].to_numpy()).tolist() for side in ("had", "had_not"))
    counts = _without_total(table.name, list(zip(coded.names, had, had_not, strict=True)))
    if len(counts) < 2:
        raise InputError(f"{table.name} has fewer than two groups, so there is nothing to compare.")
    if outcome is not None:
        # People come in any order, so put their groups in order of risk.
        counts.sort(key=lambda row: (ratio(row[1], row[1] + row[2]) or 0, row[0]))
    return RiskGroups(
        **vars(study_risk_groups(counts, base_rate, miss_cost, table.frame.height - frame.height))
    )


def _from_people(table: Table, positive: str | None) -> pl.DataFrame:
    people = pl.lit(1.0)
    if "weight" in table.found:
        check_counts(table, "weight")
        people = pl.col("weight")
    frame = table.frame.with_columns(outcomes(table, positive)).drop_nulls()
    return frame.select("group", had=people * pl.col("outcome"), had_not=people * ~pl.col("outcome"))


def _from_counts(table: Table) -> pl.DataFrame:
    if not {"without_outcome", "total"} & set(table.found):
        raise InputError(
            f"{table.name} needs a column without_outcome or total beside with_outcome.",
            remedies=[Remedy("if it has another heading, use", Parameter("columns", {"total": "HEADING"}))],
        )
    had, had_not, total = (pl.col(column.name) for column in _COUNTS)
    summary = f"{table.name} has counts that cannot be right."
    for name in (column.name for column in _COUNTS if column.name in table.found):
        check_counts(table, name)
        # A share taken for a count would give a confident, wrong answer.
        fractions = table.frame.select("line", count=name).filter(pl.col("count") % 1 != 0)
        raise_faults(
            summary,
            fractions,
            lambda row: f"got {row['count']:g}; expected a whole number of people",
            table.found[name],
        )
    raise_faults(
        summary,
        table.frame.filter((had > total) | (had + had_not != total)),
        lambda row: (
            f"{row['with_outcome']:g} with the outcome"
            + ("" if row["without_outcome"] is None else f" and {row['without_outcome']:g} without")
            + f" cannot make a total of {row['total']:g}"
        ),
    )
    return table.frame.select("group", had=had, had_not=had_not.fill_null(total - had))


def _without_total(name: str, counts: list[tuple[str, float, float]]) -> list[tuple[str, float, float]]:
    """Drop a row of totals, which would otherwise count everybody twice."""
    groups = [row for row in counts if row[0].casefold().strip(":") not in _TOTAL_ROWS]
    sums = [sum(row[1] for row in groups), sum(row[2] for row in groups)]
    for label, *totals in (row for row in counts if row not in groups):
        if not all(map(math.isclose, totals, sums)):
            raise InputError(
                f"{name}: the row {quote(label)} has {totals[0]:g} with the outcome and {totals[1]:g} "
                f"without, but the other rows add up to {sums[0]:g} and {sums[1]:g}. Correct it, or rename "
                "it if it is a group."
            )
    return groups
