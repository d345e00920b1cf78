"""From assessments, files and frames to the plain values that decisions take."""

import json
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from casebayes.assessment.arguments import to_date
from casebayes.assessment.assess import Assessment
from casebayes.decision.cases import CaseBelief
from casebayes.errors import InputError, quote, trying_to
from casebayes.evidence.rows import Kind
from casebayes.evidence.views import select
from casebayes.inference import Engine
from casebayes.model.names import fold, spaced
from casebayes.reporting.text import sentence_case
from casebayes.tables import Column, ReadOptions, Source, read_table

_Plain = TypeVar("_Plain")


def open_cases(assessment: Assessment) -> list[CaseBelief]:
    """The cases that are not closed, as values that ``allocate``, ``advise`` and ``landscape`` all take."""
    table, model = assessment.to_polars(), assessment.model
    paces = {engine: pace_of(engine) for engine in set(assessment.engines)}
    options = _options_in_force(assessment)
    rows = table.select("case", "flags", "closed", "error").iter_rows()
    return [
        CaseBelief(
            case,
            model,
            None if error else belief,
            flags.split(),
            paces[engine],
            "",
            options.get(case, ""),
            error,
            outlook,
        )
        for (case, flags, closed, error), belief, engine, outlook in zip(
            rows, assessment.beliefs, assessment.engines, assessment.outlooks, strict=True
        )
        if not closed
    ]


def _options_in_force(assessment: Assessment) -> dict[str, str]:
    """The value of each case's latest ``option`` row since it was last closed."""
    options: dict[str, str] = {}
    for reports, views in assessment.views():
        if (reports.rows["kind"] == Kind.OPTION).any():
            rows = select(reports.rows, reports.offsets, views)[0]
            rows = rows[np.isin(rows["kind"], (Kind.OPTION, Kind.CLOSED))]
            options.update(
                reports.frame[rows["position"]].select("case", pl.col("value").fill_null("")).rows()
            )
    spellings: dict[str, str] = {}
    return {
        case: spellings.setdefault(fold(option), sentence_case(spaced(option)))
        for case, option in options.items()
    }


def pace_of(engine: Engine) -> float:
    usual = Engine.of(engine.model).parameters.pace.max()
    return float(engine.parameters.pace.max() / usual) if usual else 1.0


def gather(
    source: Assessment | Iterable[Assessment | _Plain], as_of: date | str | None
) -> tuple[list[Assessment], list[CaseBelief | _Plain], date | None]:
    """The assessments among the input, every open case, and the one date that they are as of."""
    items = [source] if isinstance(source, Assessment) else list(source)
    assessments = [item for item in items if isinstance(item, Assessment)]
    dates = sorted({*(each.as_of for each in assessments), *([to_date(as_of, "as-of")] if as_of else [])})
    if len(dates) > 1:
        raise InputError(f"The cases are as of both {dates[0]} and {dates[1]}; assess them on one date.")
    cases: list[CaseBelief | _Plain] = []
    for item in items:
        cases += open_cases(item) if isinstance(item, Assessment) else [item]
    return assessments, cases, dates[0] if dates else None


def read_by_case(source: Source, column: str, options: ReadOptions | None = None) -> dict[str, str]:
    """A table's ``case`` and one other column. A case may have many rows if they agree or are blank."""
    wanted = [Column("case", role="reference"), Column(column, "text", blank_ok=True)]
    table = read_table(source, wanted, options or ReadOptions())
    pairs = table.frame.drop_nulls(column).unique(["case", column], keep="first", maintain_order=True)
    clashes = pairs.filter(pl.col("case").is_duplicated()).sort("case", "line")
    if len(clashes):
        one, other = clashes.head(2).iter_rows(named=True)
        raise InputError(
            f"{table.name} gives case {quote(one['case'])} the {column} {quote(one[column])} in row "
            f"{one['line']} and {quote(other[column])} in row {other['line']}; expected one."
        )
    return dict(pairs.select("case", column).iter_rows())


def read_plan(source: Source) -> Mapping[str, str | None]:
    """Each case's option, from a table or from the JSON that ``allocate`` printed."""
    if not (isinstance(source, str | Path) and Path(source).suffix.lower() == ".json"):
        return read_by_case(source, "option")
    with trying_to(f"read {source}"):
        data = Path(source).read_bytes()
    try:
        entries = json.loads(data)["cases"]
        return {str(entry["case"]): entry["option"] and str(entry["option"]) for entry in entries}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{source} is not a plan; expected the JSON that allocate gives.") from None
