"""A risk's credible interval in words."""

from collections.abc import Mapping
from dataclasses import replace

from casebayes.present.document import Table
from casebayes.present.findings import RiskInterval
from casebayes.present.quantities import frequency

ROUGH = "Marked rough: the case's reports fit few versions of the model, so the range is only a guide."


def level_words(level: float) -> str:
    return f"{100 * level:g}%"


def interval_words(interval: RiskInterval) -> str:
    """Such as "4 to 19 in 1,000", or "8 in 100,000 to 3 in 100"."""
    low, high = frequency(interval.low, about=False), frequency(interval.high, about=False)
    fewest, _, out_of = low.partition(" in ")
    if low == high:
        return f"about {low}" if low[0].isdigit() else low
    most = round(interval.high * int(out_of.replace(",", "")))
    if low[0].isdigit() and high[0].isdigit() and most < 1000:
        return f"{fewest} to {most} in {out_of}"
    return f"{low} to {high}"


def interval_sentence(interval: RiskInterval) -> str:
    sentence = (
        f"Allowing for doubt about the model's own numbers, the risk is {interval_words(interval)} "
        f"({level_words(interval.level)} credible interval)."
    )
    if interval.rough:
        sentence += " This range is rough: the case's reports fit few versions of the model."
    return sentence


def with_intervals(table: Table, intervals: Mapping[str, RiskInterval]) -> Table:
    """A table that begins with a case and its risk, with the interval put after them."""
    heading = f"{level_words(next(iter(intervals.values())).level)} interval"

    def cell(interval: RiskInterval | None) -> str:
        return interval_words(interval) + " (rough)" * interval.rough if interval else ""

    is_rough = any(interval.rough for interval in intervals.values())
    return replace(
        table,
        columns=(*table.columns[:2], heading, *table.columns[2:]),
        rows=[(*row[:2], cell(intervals.get(row[0])), *row[2:]) for row in table.rows],
        numeric=(2, *(at + (at >= 2) for at in table.numeric)),
        caption=f"{table.caption} {ROUGH * is_rough}".strip(),
    )
