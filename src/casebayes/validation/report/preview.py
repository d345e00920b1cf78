"""What a new version of a model would do to the open cases' figures."""

from datetime import date
from typing import Protocol

import polars as pl

from casebayes.model import Model
from casebayes.reporting.cautions import footer, provenance
from casebayes.reporting.document import Block, Document, Figure, Figures, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import counted, day, out_of, pair_total

_OLD, _NEW = pl.col("risk"), pl.col("risk_new")
_CLEAR = Paragraph("It can read every stored report, and breaks no live policy.", lead=True)
_BANDS = {
    "Up: doubled or more": _NEW >= 2 * _OLD,
    "Up by a tenth or more": _NEW >= 1.1 * _OLD,
    "Within a tenth": _NEW > 0.9 * _OLD,
    "Down by a tenth or more": _NEW > 0.5 * _OLD,
    "Down: halved or more": _NEW >= 0,
}


class Version(Protocol):
    @property
    def number(self) -> int: ...

    @property
    def definition(self) -> Model: ...


def moved_most(both: pl.DataFrame) -> pl.DataFrame:
    """The cases whose risk would change, furthest first."""
    return both.filter(_OLD.ne_missing(_NEW)).sort((_NEW - _OLD).abs(), "case", descending=True)


def preview_document(
    title: str, live: Version, version: Version, horizon: int, as_of: date, both: pl.DataFrame
) -> Document:
    """``both`` has each open ``case``, with its ``risk`` under the live version and its ``risk_new``."""
    if both.is_empty():
        return Document(title, [_CLEAR, Paragraph("There is no open case that you may try it on.")])
    within, kept = f"within {counted(horizon, 'day')}", both.drop_nulls(["risk", "risk_new"])
    blocks: list[Block] = [_CLEAR]
    if version.definition.illustrative or live.definition.illustrative:
        blocks.append(Notice("These figures rest on numbers that have not been validated.", "Illustrative"))
    if version.definition.learned:
        blocks += provenance(version.definition)
    if lost := both.filter(_OLD.is_not_null(), _NEW.is_null()).height:
        text = (
            f"{counted(lost, 'case')} would have no figure: this version takes their reports for impossible."
        )
        blocks.append(Notice(text, "Results lost"))
    if kept.height:
        before, after = kept.select(_OLD.mean(), _NEW.mean()).row(0)
        top = max(1, kept.height // 10)
        tops = [set(kept.sort(risk, "case").tail(top)["case"]) for risk in (_OLD, _NEW)]
        banded = kept.select(
            pl.coalesce(
                pl.when(_OLD == _NEW).then(pl.lit("Within a tenth")),
                *(pl.when(test).then(pl.lit(band)) for band, test in _BANDS.items()),
            )
        ).to_series()
        total = pair_total(before, after)
        figures = [
            Figure(f"Mean risk {within}, now", out_of(before, total), f"Version {live.number}"),
            Figure(f"Mean risk {within}, after", out_of(after, total), f"Version {version.number}"),
            Figure(
                "New to the riskiest tenth",
                f"{len(tops[1] - tops[0]):,} of {top:,}",
                "As many would leave it",
            ),
        ]
        rows = [(band, f"{(banded == band).sum():,}") for band in _BANDS]
        blocks += [
            Figures(figures),
            Heading("How far the risks would move"),
            Table(("Risk", "Cases"), rows, (1,)),
        ]
    subtitle = f"{counted(both.height, 'open case')} on {day(as_of)}. No case has been changed."
    return Document(title, blocks, subtitle, footer(version.definition))
