"""The stretches of time for which cases were open."""

import polars as pl

from casebayes.web.casework.supervision.management_report.stored import Stored

_DAY, _STEP = pl.col("day"), pl.col("step")


def real_changes(stored: Stored) -> pl.DataFrame:
    """Openings and closings, without those that only record the undoing of an import or a merge."""
    undone = stored.undone_imports.select("case", day="withdrawn")
    placeholders = stored.changes.filter(_STEP < 0).join(undone, on=["case", "day"], how="semi")
    # A merge closes a case and its undoing reopens it. A spell between the two keeps it open throughout.
    bridges = [
        stored.undone_merges.select("case", "kept", day=pl.col(moment).dt.date(), step=pl.lit(step))
        for moment, step in (("created_at", 1), ("undone_at", -1))
    ]
    return pl.concat(
        [stored.changes.join(placeholders, on=["case", "day"], how="anti"), *bridges], how="diagonal"
    )


def spells_of(changes: pl.DataFrame, of: str) -> pl.DataFrame:
    """A row for each spell of a ``case``, or of a ``kept`` case together with those merged into it.

    It is open at the end of each day from ``opened`` until the day before ``closed``, which may be null.
    """
    open_now = _STEP.cum_sum().over(of)
    turns = (
        changes.sort(of, "day", "step", "imported_on", descending=[False, False, True, False])
        .filter(open_now == (_STEP > 0).cast(pl.Int32))
        .with_columns(undated=(pl.col("imported_on") == _DAY).fill_null(False))
    )

    def following(column: str, rows: int = 1) -> pl.Expr:
        return pl.when(pl.col(of).shift(-rows) == pl.col(of)).then(pl.col(column).shift(-rows))

    is_imported_closed = pl.col("imported_on").is_not_null() & following("imported_on").is_not_null()
    return turns.select(
        *{of, "kept"},
        "step",
        opened=_DAY,
        closed=following("day"),
        is_first=pl.col(of).is_first_distinct(),
        opened_undated=pl.col("undated") | (is_imported_closed & (following("day") == _DAY)),
        closed_undated=following("undated"),
        is_reopened=following("day", 2).is_not_null(),
    ).filter(_STEP > 0)
