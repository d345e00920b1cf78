"""Sources that name their own columns: Polars and pandas frames, Parquet and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import polars as pl

from casebayes.errors import Fault, InputError, quote, trying_to
from casebayes.tables import limits
from casebayes.tables.cells import cell_text, tidy
from casebayes.tables.faults import FAULTS_KEPT, row_fault
from casebayes.tables.grid import Grid, empty_rows, line_numbers, without_rows
from casebayes.tables.numbers import AMBIGUOUS
from casebayes.tables.schema import LINE, PandasFrame

FIRST_LINE = 2  # As if under a header, so that a frame and its CSV file number their rows alike.
_BATCH_ROWS = 50_000


def read_polars(name: str, frame: pl.DataFrame, lines: pl.Series | None = None) -> Grid:
    lines = line_numbers(FIRST_LINE, frame.height) if lines is None else lines.cast(pl.Int64).alias(LINE)
    return _grid(name, frame.columns, frame.get_columns(), lines)


def read_pandas(name: str, frame: PandasFrame) -> Grid:
    columns = list(frame.items())
    taken = {heading for heading, _ in columns}
    columns += [
        (level, frame.index.get_level_values(position).to_series())
        for position, level in enumerate(frame.index.names)
        if level is not None and level not in taken
    ]
    cells = [_from_pandas(column) for _, column in columns]
    return _grid(
        name, [str(heading) for heading, _ in columns], cells, line_numbers(FIRST_LINE, len(frame.index))
    )


def _from_pandas(column: Any) -> pl.Series:
    """Go through NumPy, since Polars' own conversion needs pyarrow. To pandas, NaN means blank."""
    if column.dtype.kind == "M" and hasattr(column.dtype, "unit"):
        column = column.dt.tz_localize(None)
    if column.dtype.kind == "M" and column.to_numpy().dtype.kind == "M":
        return pl.Series(column.to_numpy().astype("datetime64[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")), nan_to_null=True)
    if column.dtype.kind in "iub" and not column.hasnans:
        return pl.Series(column.to_numpy())
    values = column.astype(object).to_numpy(na_value=None).tolist()
    if column.dtype not in ("str", "string"):
        values = [cell_text(value) for value in values]
    return pl.Series(values, dtype=pl.String)


@contextmanager
def reading_parquet(name: object) -> Iterator[None]:
    """Turn Polars' failure to read a Parquet file into an InputError."""
    try:
        with trying_to(f"read {name}"):
            yield
    except pl.exceptions.PanicException as error:
        raise InputError(f"{name} cannot be read as Parquet: it is damaged.") from error
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} cannot be read as Parquet: {quote(error)}.") from error


def read_parquet(name: str, data: bytes) -> Grid:
    with reading_parquet(name):
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return read_polars(name, scan.collect())


def read_json_lines(name: str, data: bytes) -> Grid:
    stored: set[str] = set()
    ambiguous = re.compile(AMBIGUOUS)

    def number_text(spelling: str) -> str:
        if ambiguous.match(spelling) and not spelling.endswith(".000"):
            stored.add(spelling)
        return cell_text(float(spelling)) or spelling

    decoder = json.JSONDecoder(
        parse_float=number_text, parse_int=str, parse_constant=str, object_pairs_hook=_record
    )
    limits.check_shape(name, data.count(b"\n"), 1)
    numbered = ((number, line) for number, line in enumerate(io.BytesIO(data), 1) if not line.isspace())
    keys: dict[str, None] = {}
    batches: list[pl.DataFrame] = []
    faults: list[Fault] = []
    total = rows = 0
    while batch := list(islice(numbered, _BATCH_ROWS)):
        records = []
        for number, line in batch:
            try:
                if not isinstance(record := decoder.decode(line.decode()), dict):
                    raise ValueError("expected an object in braces")
                records.append(record)
                keys.update(record)
            except (ValueError, RecursionError) as error:
                total += 1
                if total <= FAULTS_KEPT:
                    faults.append(row_fault(number, getattr(error, "msg", str(error))))
        limits.check_shape(name, rows := rows + len(batch), len(keys))
        if not total:
            cells = [
                _json_column(str(index), [record.get(key) for record in records])
                for index, key in enumerate(keys)
            ]
            batches.append(pl.DataFrame([pl.Series(LINE, [number for number, _ in batch]), *cells]))
    if total:
        raise InputError(f"{name} is not JSON Lines, with one whole object on each line.", faults, total)
    lines, *cells = pl.concat(batches, how="diagonal").get_columns()
    return _grid(name, list(keys), cells, lines, frozenset(stored))


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice")
    return record


def _json_column(name: str, values: list[Any]) -> pl.Series:
    try:
        return pl.Series(name, values, pl.String)
    except (TypeError, UnicodeError):
        texts = [cell_text(value) for value in values]
        return pl.Series(
            name, [text and text.encode(errors="backslashreplace").decode() for text in texts], pl.String
        )


def _grid(
    name: str,
    headings: list[str],
    cells: list[pl.Series],
    lines: pl.Series,
    stored: frozenset[str] = frozenset(),
) -> Grid:
    if not cells:
        raise InputError(f"{name} has no columns.")
    limits.check_shape(name, len(lines), len(cells))
    cells, lines = without_rows(empty_rows(cells), cells, lines)
    return Grid(tuple(map(tidy, headings)), cells, lines, stored_numbers=stored)
