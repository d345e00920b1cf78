"""The one rule for "the same report", used by posts, imports, the intake queue and merges.

A row with a key is the report that has that key. Any other row is the same as a held report if they
agree on the event (date, signal, value) and on every detail. Rows that agree on the event alone are
lookalikes: both are kept, and a person is asked. A repeat that says anything new is refused, because
leaving it out would lose what it says.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from casebayes.errors import quote
from casebayes.tables import RowFaults
from casebayes.web.cases.models import REPORT_FIELDS, FieldRole, field_names
from casebayes.web.cases.services import held_reports
from casebayes.web.cases.services.validation import CheckedRows

STATUS_COLUMNS = ("new_key", "is_lookalike")
ALL_COLUMNS = tuple(REPORT_FIELDS)


@dataclass(frozen=True)
class DuplicateCheck:
    """Rows offered for storing, each marked as new or as a repeat."""

    rows: CheckedRows
    """With two more columns: ``new_key``, which is null for a repeat, and ``is_lookalike``."""

    @cached_property
    def new(self) -> CheckedRows:
        new = self.rows.frame.drop_nulls("new_key").with_columns(key="new_key")
        return replace(self.rows, frame=new.drop(STATUS_COLUMNS))

    @property
    def repeats(self) -> int:
        return self.rows.frame["new_key"].null_count()

    @property
    def lookalikes(self) -> list[int]:
        """The lines of new rows that tell of the same event as a stored report, with other details."""
        return self.rows.frame.filter("is_lookalike")["line"].to_list()

    def rechecked(self, case_ids: pl.Series, columns: Collection[str]) -> "DuplicateCheck":
        """Check these cases' rows again, since the cases have been given reports meanwhile."""
        frame, is_affected = self.rows.frame, pl.col("case_id").is_in(case_ids.implode())
        affected = replace(self.rows, frame=frame.filter(is_affected).drop(STATUS_COLUMNS))
        parts = [frame.filter(~is_affected), check_duplicates(affected, columns).rows.frame]
        return DuplicateCheck(replace(self.rows, frame=pl.concat(parts).sort("line", maintain_order=True)))


def check_duplicates(checked: CheckedRows, columns: Collection[str] = ALL_COLUMNS) -> DuplicateCheck:
    """Mark the rows that their cases hold already, withdrawn or not. ``columns`` are those supplied."""
    rows = checked.frame
    by_key, by_date = held_reports.with_keys_of(rows), held_reports.on_dates_of(rows, _compared(columns))
    return DuplicateCheck(replace(checked, frame=mark_duplicates(rows, by_key, by_date, columns)))


def without_repeated_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out each row whose key its case has already, or an earlier row has taken."""
    return _new_by_key(rows, held_reports.with_keys_of(rows), ALL_COLUMNS)


def mark_duplicates(
    offered: pl.DataFrame, by_key: pl.DataFrame, held: pl.DataFrame, columns: Collection[str]
) -> pl.DataFrame:
    """Add ``STATUS_COLUMNS`` to rows, given the reports that are held under their keys and near their dates.

    Unkeyed rows that read alike are counted: if three arrive and two are held, one is new. Held reports
    are counted apart for each value of their ``listing`` column, and the larger count stands.
    """
    offered = offered.with_row_index("row_index")
    rows = _numbered(with_identity(_new_by_key(offered, by_key, columns), columns))
    held = held.filter(_event().is_in(rows["event"].implode()))
    held = _numbered(with_identity(held, columns), "listing")
    is_new = pl.col("key").is_not_null() | ~pl.col("occurrence").is_in(held["occurrence"].implode())
    faults = RowFaults()
    for name, changed in _changes(rows.filter(~is_new), held, ["content"], columns, FieldRole.MARKING):
        problem = f"this report is held with another {_label(name)}; change that on its case"
        faults.add(changed.with_columns(problem=pl.lit(problem)), lambda row: row["problem"], name)
    faults.raise_any("Nothing was saved:")
    unclaimed = held.filter(~pl.col("occurrence").is_in(rows["occurrence"].implode()))
    marks = rows.filter(is_new).select(
        "row_index",
        # These keys matter only while the same rows are being stored twice at once.
        new_key=pl.col("key").fill_null(pl.format("import:{}", "occurrence")),
        is_lookalike=pl.col("event").is_in(unclaimed["event"].implode()),
    )
    return offered.join(marks, on="row_index", how="left", maintain_order="left").drop("row_index")


def with_identity(rows: pl.DataFrame, columns: Collection[str] = ALL_COLUMNS) -> pl.DataFrame:
    """Add two hashes: ``event``, equal for lookalikes, and ``content``, equal for the same report."""
    details = [_folded(name) for name in field_names(FieldRole.DETAIL) if name in columns]
    return rows.with_columns(event=_event()).with_columns(content=pl.struct("event", *details).hash())


def _new_by_key(rows: pl.DataFrame, held: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
    key = ["case_id", "key"]
    if rows["key"].is_null().all():
        return rows
    is_first = pl.col("key").is_null() | pl.struct(key).is_first_distinct()
    new = rows.filter(is_first).join(held, on=key, how="anti", maintain_order="left")
    if len(new) == len(rows):
        return rows
    repeats = pl.concat([rows.filter(~is_first), rows.filter(is_first).join(held, on=key, how="semi")])
    repeats = repeats.with_columns(event=_event())
    known = pl.concat([held, new.select(held.columns).cast(held.schema)]).with_columns(event=_event())
    same_event = repeats.join(known, on=[*key, "event"], how="semi")
    changes = [
        ("date, signal or value", repeats.join(known, on=[*key, "event"], how="anti")),
        *_changes(same_event, known, [*key, "event"], columns, FieldRole.DETAIL, FieldRole.MARKING),
    ]
    changed = pl.concat(some.select("line", "key", what=pl.lit(_label(name))) for name, some in changes)
    faults = RowFaults()
    faults.add(
        changed.group_by("line", "key").agg(pl.col("what").str.join(" and ")).sort("line"),
        lambda row: (
            f"{quote(row['key'])} already names a report with another {row['what']}; "
            "correct that report, or send this one under a new key"
        ),
        "key",
    )
    faults.raise_any("Nothing was saved:")
    return new


def _changes(
    repeats: pl.DataFrame, held: pl.DataFrame, on: Sequence[str], columns: Collection[str], *roles: FieldRole
) -> list[tuple[str, pl.DataFrame]]:
    """For each field of these roles, the repeats that give it a value which no held version has."""
    found = []
    for name in (name for name in field_names(*roles) if name in columns):
        said = repeats.with_columns(said=_folded(name)).filter(pl.col("said") != "")
        versions = held.select(*on, said=_folded(name))
        found.append((name, said.join(versions, on=[*on, "said"], how="anti", maintain_order="left")))
    return found


def _compared(columns: Collection[str]) -> list[str]:
    optional = field_names(FieldRole.DETAIL, FieldRole.MARKING)
    return [*field_names(FieldRole.EVENT), *(name for name in optional if name in columns)]


def _label(name: str) -> str:
    return "state of withdrawal" if name == "withdrawn" else name


def _event() -> pl.Expr:
    parts = pl.col("case_id", *field_names(FieldRole.EVENT)).cast(pl.String).fill_null("")
    return pl.concat_str(parts, separator="\0").hash()


def _folded(name: str) -> pl.Expr:
    """A field as text. Saving in another format may change line ends, and the last digits of a number."""
    if name == "withdrawn":  # Two systems seldom strike a report out on the same day.
        return pl.when(pl.col(name).is_null()).then(pl.lit("")).otherwise(pl.lit("yes"))
    if REPORT_FIELDS[name].dtype == pl.Float64:
        return pl.col(name).round(12).cast(pl.String).fill_null("")
    plain = pl.col(name).cast(pl.String).fill_null("")
    return plain.str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ")


def _numbered(rows: pl.DataFrame, *within: str) -> pl.DataFrame:
    """Add ``occurrence``, a hash that tells the first row with some content from the second."""
    nth = pl.col("content").rank("ordinal") - pl.col("content").rank("min")
    return rows.with_columns(occurrence=pl.struct("content", nth=nth.over(within) if within else nth).hash())
