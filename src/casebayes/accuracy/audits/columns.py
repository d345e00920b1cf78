"""Columns that both the audit and the risk groups read: outcomes, counts and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from casebayes.accuracy.scales import Labels
from casebayes.checks import LARGEST_COUNT
from casebayes.errors import InputError, quote, suggest
from casebayes.tables import Column, ReadOptions, Source, TypedTable, fold_label, raise_faults, read_table

MOST_LABELS = 500


def read_columns(
    source: Source, columns: Sequence[Column], headings: Mapping[str, str], options: ReadOptions | None
) -> TypedTable:
    """Read ``columns``, finding those that the user has named under their ``headings``."""
    options = options or ReadOptions()
    for ours, heading in headings.items():
        if not heading.strip():
            raise InputError(f"The heading given for the {ours} column is empty.")
    table = read_table(source, columns, replace(options, columns={**options.columns, **headings}))
    if table.frame.is_empty():
        raise InputError(f"{table.name} has no rows under its headings.")
    return table


def outcome_column(positive: str | None) -> Column:
    return Column("outcome", "boolean" if positive is None else "text", blank_ok=True, role="category")


def outcomes(table: TypedTable, positive: str | None) -> pl.Series:
    """Whether each row had the outcome. Which word means that is never guessed."""
    cells = table.frame["outcome"]
    if positive is None:
        return cells
    folded, wanted = cells.str.to_lowercase(), positive.strip().lower()
    seen = folded.drop_nulls().unique().sort().to_list()
    where = f"{table.name}, column {quote(table.found['outcome'])}"
    if wanted not in seen:
        raise InputError(f"{where}: no outcome is {quote(positive)}; {suggest(positive, seen)}")
    if len(seen) > 2:
        raise InputError(
            f"{where}: expected {quote(positive)} and one other value, but found {len(seen):,}: "
            f"{', '.join(map(quote, seen[:6]))}. Leave unknown outcomes blank."
        )
    return folded == wanted


def check_counts(table: TypedTable, column: str) -> None:
    raise_faults(
        f"{table.name} has counts that cannot be right.",
        table.frame.filter(~pl.col(column).is_between(0, LARGEST_COUNT)),
        lambda row: f"got {row[column]:g}; expected a number of people from 0 to {LARGEST_COUNT:g}",
        table.found[column],
    )


def labels(cells: pl.Series, what: str) -> Labels:
    """Code the cells in order of first appearance. Case, spacing, width and a last full stop do not count."""
    spellings = cells.unique(maintain_order=True).drop_nulls()
    if len(spellings) > MOST_LABELS:
        raise InputError(f"There are {len(spellings):,} different {what}, and the limit is {MOST_LABELS}.")
    first: dict[str, str] = {}
    meant = [first.setdefault(fold_label(text), text) for text in spellings]
    names = list(first.values())
    codes = np.array([*map(names.index, meant), len(names)], np.uint16)
    positions = cells.cast(pl.Enum(spellings)).to_physical().cast(pl.UInt16).fill_null(len(spellings))
    return Labels(names, codes[positions.to_numpy()])
