"""A risk's credible interval in words."""

from collections.abc import Mapping
from dataclasses import replace

from casebayes.assessment.findings import RiskInterval
from casebayes.reporting.document import Table
from casebayes.reporting.quantities import CASELOAD_TOTAL, common_total, count_in

ROUGH = "Marked rough: the case's reports fit few versions of the model, so the range is only a guide."


def level_words(level: float) -> str:
    return f"{100 * level:g}%"


def interval_words(interval: RiskInterval, risk: float | None) -> str:
    """Such as "4 to 19 in 1,000": out of the same total as the risk that it stands beside."""
    total = common_total([risk])
    return f"{_counts(interval, total)} in {total:,}"


def _counts(interval: RiskInterval, total: int) -> str:
    low, high = count_in(interval.low, total), count_in(interval.high, total)
    return f"{'about ' * low[0].isdigit()}{low}" if low == high else f"{low} to {high}"


def interval_sentence(interval: RiskInterval, risk: float | None) -> str:
    sentence = (
        f"Allowing for doubt about the model's own numbers, the risk is {interval_words(interval, risk)} "
        f"({level_words(interval.level)} credible interval)."
    )
    if interval.rough:
        sentence += " This range is rough: the case's reports fit few versions of the model."
    return sentence


def with_intervals(table: Table, intervals: Mapping[str, RiskInterval]) -> Table:
    """A table that begins with a case and its risk, with the interval put after them."""
    heading = f"{level_words(next(iter(intervals.values())).level)} interval"

    def cell(interval: RiskInterval | None) -> str:
        return _counts(interval, CASELOAD_TOTAL) + " (rough)" * interval.rough if interval else ""

    is_rough = any(interval.rough for interval in intervals.values())
    return replace(
        table,
        columns=(*table.columns[:2], heading, *table.columns[2:]),
        rows=[(*row[:2], cell(intervals.get(row[0])), *row[2:]) for row in table.rows],
        numeric=(2, *(at + (at >= 2) for at in table.numeric)),
        caption=f"{table.caption} {ROUGH * is_rough}".strip(),
    )
