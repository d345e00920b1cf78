"""A folder of Parquet files, looked at a column or an excerpt at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from casebayes.errors import InputError
from casebayes.tables.cells import as_text, spelt_out, tidy
from casebayes.tables.dates import order_of
from casebayes.tables.frames import FIRST_LINE, reading_parquet
from casebayes.tables.grid import line_numbers
from casebayes.tables.headings import Wanted
from casebayes.tables.schema import Column, Excerpt, ReadOptions

_LINE = "\0line"


@dataclass(frozen=True)
class ParquetFile:
    """One file of a folder, with the wanted columns located."""

    path: Path
    headings: Mapping[str, str]
    """The file's heading for each wanted column that it has."""
    text_dates: Sequence[str]
    """The wanted date columns that the file stores as text."""

    def settle(self, options: ReadOptions) -> ReadOptions:
        """The options, with the order of day and month that the whole file shows, as an excerpt may not."""
        if options.date_order or not self.text_dates:
            return options
        with _scan(self.path) as scan:
            frame = scan.select(**{name: self.headings[name] for name in self.text_dates}).collect()
        columns = {cells.name: spelt_out(cells) for cells in frame}
        return replace(
            options, date_order=order_of(str(self.path), columns, line_numbers(FIRST_LINE, len(frame)))
        )

    def tally(self, column: str) -> pl.DataFrame:
        """Each ``spelling`` in a column, by first appearance, with its tidy ``text`` and ``rows``."""
        spelling = pl.col(self.headings[column]).alias("spelling")
        with _scan(self.path) as scan:
            found = scan.group_by(spelling, maintain_order=True).len("rows").collect()
        return found.cast({"rows": pl.Int64}).with_columns(text=as_text(found["spelling"]).fill_null(""))

    def excerpt(self, column: str, spellings: pl.Series | None) -> Excerpt:
        """The rows that have one of these spellings in a column, or all the rows."""
        with _scan(self.path) as scan:
            rows = scan.select(*self.headings.values()).with_row_index(_LINE, FIRST_LINE)
            if spellings is not None:
                rows = rows.filter(pl.col(self.headings[column]).is_in(spellings.implode(), nulls_equal=True))
            frame = rows.collect()
        return Excerpt(str(self.path), frame.drop(_LINE), frame[_LINE])


def parquet_files(folder: Path, columns: Sequence[Column], options: ReadOptions | None) -> list[ParquetFile]:
    """Every file in a folder or below it, by name, but for the drafts that start with ``_`` or ``.``."""
    wanted = Wanted.under(options or ReadOptions(), columns)
    files = []
    for path in sorted(folder.resolve().rglob("*")):
        names = path.relative_to(folder.resolve()).parts
        if path.is_dir() or any(name.startswith(("_", ".")) for name in names):
            continue
        if path.suffix.lower() != ".parquet":
            raise InputError(f"{path} is not Parquet. A folder of reports may hold only .parquet files.")
        with _scan(path) as scan:
            schema = scan.collect_schema()
        headings = schema.names()
        places = wanted.locate(str(path), [tidy(heading) for heading in headings])
        found = {name: headings[place] for name, place in places.items()}
        dates = [column.name for column in columns if column.kind == "date" and column.name in found]
        files.append(
            ParquetFile(path, found, [name for name in dates if not schema[found[name]].is_temporal()])
        )
    if not files:
        raise InputError(f"The folder {folder} has no .parquet files.")
    return files


@contextmanager
def _scan(path: Path) -> Iterator[pl.LazyFrame]:
    """Folder names such as ``case=007`` give columns, as text."""
    named = {folder.partition("=")[0]: pl.String for folder in path.parent.parts if "=" in folder}
    with reading_parquet(path):
        yield pl.scan_parquet(path, glob=False, hive_partitioning=bool(named), hive_schema=named or None)
