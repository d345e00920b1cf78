"""An instrument's table of risk groups and outcomes."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import polars as pl

from casebayes import checks
from casebayes.accuracy.audits.columns import check_counts, labels, outcome_column, outcomes, read_columns
from casebayes.accuracy.audits.likelihood_ratios import RiskGroup, judge_group
from casebayes.accuracy.audits.report.risk_groups import risk_groups_document, risk_groups_summary
from casebayes.accuracy.figures import Four, ratio
from casebayes.accuracy.stakes import best_beta, cost_of_a_miss
from casebayes.errors import InputError, Parameter, Remedy
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.reporting.result import Result, plain
from casebayes.tables import Column, ReadOptions, Source, TypedTable, raise_faults

_GROUP_ALIASES = ("risk group", "category", "risk category", "band", "risk level", "level")
_COUNTS = (
    Column("with_outcome", "number", aliases=("had the outcome", "events", "reoffended", "yes")),
    Column(
        "without_outcome", "number", required=False, aliases=("did not", "non events", "no"), blank_ok=False
    ),
    Column("total", "number", required=False, aliases=("people", "n"), blank_ok=False),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class RiskGroups(Result):
    """What each risk group means at your base rate and costs. As a frame, it has a row for each group."""

    people: float
    sample_base_rate: float
    base_rate: float
    miss_cost: float | None
    beta: float | None
    action_probability: float | None
    groups: tuple[RiskGroup, ...]
    rows_left_out: int

    summary = risk_groups_summary
    to_document = risk_groups_document

    def _rows(self) -> list[dict[str, Any]]:
        return [plain(group) for group in self.groups]


def risk_groups(
    source: Annotated[Source, params.TABLE],
    *,
    base_rate: Annotated[float | None, params.OWN_BASE_RATE] = None,
    miss_cost: Annotated[float | None, params.MISS_COST] = None,
    utilities: Annotated[Four | None, params.UTILITIES] = None,
    group: Annotated[str | None, Param("COL", "The risk groups, if they have another heading.")] = None,
    outcome: Annotated[str | None, Param("COL", "The outcomes, if each row is a person.")] = None,
    weight: Annotated[str | None, params.WEIGHT] = None,
    positive: Annotated[str | None, params.POSITIVE] = None,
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
    counts = list(zip(coded.names, had, had_not, strict=True))
    if len(counts) < 2:
        raise InputError(f"{table.name} has fewer than two groups, so there is nothing to compare.")
    if outcome is not None:
        # People come in any order, so put their groups in order of risk.
        counts.sort(key=lambda row: (ratio(row[1], row[1] + row[2]) or 0, row[0]))
    all_with, all_without = sum(row[1] for row in counts), sum(row[2] for row in counts)
    if not (all_with and all_without):
        lacking = "Everybody" if all_with else "Nobody"
        raise InputError(f"{lacking} in the table had the outcome, so the groups cannot be compared.")
    sample_rate = all_with / (all_with + all_without)
    base_rate = sample_rate if base_rate is None else checks.rate("base_rate", base_rate)
    beta = None if miss_cost is None else best_beta(base_rate, miss_cost)
    return RiskGroups(
        people=all_with + all_without,
        sample_base_rate=sample_rate,
        base_rate=base_rate,
        miss_cost=miss_cost,
        beta=beta,
        action_probability=None if miss_cost is None else 1 / (1 + miss_cost),
        groups=tuple(
            judge_group(name, (had, all_with), (had_not, all_without), base_rate, beta)
            for name, had, had_not in counts
        ),
        rows_left_out=table.frame.height - frame.height,
    )


def _from_people(table: TypedTable, positive: str | None) -> pl.DataFrame:
    people = pl.lit(1.0)
    if "weight" in table.found:
        check_counts(table, "weight")
        people = pl.col("weight")
    frame = table.frame.with_columns(outcomes(table, positive)).drop_nulls()
    return frame.select("group", had=people * pl.col("outcome"), had_not=people * ~pl.col("outcome"))


def _from_counts(table: TypedTable) -> pl.DataFrame:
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
