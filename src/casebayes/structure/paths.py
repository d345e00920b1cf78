"""A table of paths, one column for each step, as counts."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from casebayes.accuracy.audits.columns import check_counts, read_columns
from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.structure.tree import Path, PathStep
from casebayes.tables import Column, ReadOptions, Source, fold_label, preview_table, raise_faults

MAX_VARIABLES = 40
MAX_VALUES = 100
MAX_PATHS = 200_000
_TOTAL = r"(?i)^((grand|sub) ?)?(totals?|sum):?$"
_COUNT_HEADINGS = {"count", "counts", "weight", "freq", "frequency", "n"}


def read_paths(
    source: Source, weight: str | None, steps: Sequence[str], options: ReadOptions | None
) -> tuple[list[str], dict[Path, float], str]:
    """The variables in order, how many took each path, and the source's name."""
    headings = {
        f"step {at}": heading for at, heading in enumerate(steps or _steps(source, weight, options), 1)
    }
    if not 1 <= len(headings) <= MAX_VARIABLES:
        raise InputError(f"There are {len(headings)} columns of steps; expected from 1 to {MAX_VARIABLES}.")
    names = list(headings)
    columns = [Column(name, blank_ok=True, role="category") for name in names]
    if weight is not None:
        headings["weight"] = weight
        columns.append(Column("weight", "number"))
    table = read_columns(source, columns, headings, options)
    if len(set(table.found.values())) < len(headings):
        raise InputError("A column is named twice among the steps and the weight.")
    frame = table.frame
    if weight is None:
        frame = frame.with_columns(weight=1.0)
    else:
        check_counts(table, "weight")
    first, no_more = (
        pl.col(names[0]),
        pl.all_horizontal(True, *(pl.col(name).is_null() for name in names[1:])),
    )
    raise_faults(
        f"{table.name} has rows with no path.",
        frame.filter(no_more, first.is_null() | first.str.contains(_TOTAL)),
        lambda _: "looks like a total, or has no steps; remove it",
    )
    variables = [table.found[name] for name in names]
    counted = frame.group_by(names, maintain_order=True).agg(pl.col("weight").sum())
    counted = counted.with_columns(
        one_spelling(counted[name], variable, MAX_VALUES, "Group them, or leave the column out.")
        for name, variable in zip(names, variables, strict=True)
    )
    if counted.height > MAX_PATHS:
        raise InputError(f"{table.name} has {counted.height:,} different paths; the limit is {MAX_PATHS:,}.")
    paths: dict[Path, float] = {}
    for *values, count in counted.iter_rows():
        path = tuple(PathStep(*step) for step in zip(variables, values, strict=True) if step[1] is not None)
        paths[path] = paths.get(path, 0) + count
    if not any(paths.values()):
        raise InputError(f"Every weight in {table.name} is 0.")
    return variables, paths, table.name


def one_spelling(cells: pl.Series, heading: str, most: int, advice: str) -> pl.Series:
    """Values that differ only in letter case, spacing or a full stop take the commonest spelling."""
    spellings = (
        cells.drop_nulls().alias("text").value_counts().sort("count", "text", descending=[True, False])
    )
    first: dict[str, str] = {}
    meant = {text: first.setdefault(fold_label(text), text) for text in spellings["text"]}
    if len(first) > most:
        raise InputError(
            f"The column {quote(heading)} has {len(first):,} different values; the limit is {most}. {advice}"
        )
    return cells.replace(meant) if len(first) < len(meant) else cells


def _steps(source: Source, weight: str | None, options: ReadOptions | None) -> list[str]:
    """The headings that are taken as a path's steps by default: every column but the weight."""
    wanted = [Column("weight", "number")] if weight else []
    seen = preview_table(source, wanted, replace(options or ReadOptions(), columns={"weight": weight or ""}))
    steps = []
    for at, heading in enumerate(seen.headings):
        cells = [row[at] for row in seen.rows]
        if not heading and any(cells):
            raise InputError(
                f"Column {at + 1} of {seen.name} has no heading.",
                remedies=[Remedy("name the steps with", Parameter("steps"))],
            )
        if weight is None and heading.casefold() in _COUNT_HEADINGS and all(c[:1].isdigit() for c in cells):
            raise InputError(
                f"The column {quote(heading)} looks like a count of people.",
                remedies=[
                    Remedy("if so, use", Parameter("weight", heading)),
                    Remedy("if it is a step, name each step with", Parameter("steps")),
                ],
            )
        if heading and heading != seen.found.get("weight"):
            steps.append(heading)
    return steps
