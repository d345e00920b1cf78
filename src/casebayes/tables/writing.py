"""Writing tables that read back unchanged and hold no live formulas."""

import io
from datetime import date
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import polars as pl

from casebayes.errors import InputError, quote
from casebayes.files import replacing
from casebayes.tables.cells import spelt_out
from casebayes.tables.formulas import guarded

TableFormat: TypeAlias = Literal["csv", "tsv", "xlsx", "parquet", "jsonl"]

_ENDINGS: dict[str, TableFormat] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_XLSX_ROWS = 1_048_575  # Excel's limit, less the header.
_XLSX_COLUMNS = 16_384
_XLSX_CHARACTERS = 32_767
_FIRST_EXCEL_DATE = date(1900, 3, 1)  # Excel takes 1900 for a leap year, so readers disagree on earlier days.
_WIDEST_COLUMN = 60


def table_format(path: str | Path) -> TableFormat:
    """The format that a file's ending asks for. Call it to refuse a bad ending before doing long work."""
    if (format := _ENDINGS.get(Path(path).suffix.lower())) is None:
        raise InputError(
            f"Cannot tell which format to write to {quote(path)}; end its name with {', '.join(_ENDINGS)}."
        )
    return format


def table_bytes(frame: pl.DataFrame, format: TableFormat) -> bytes:
    """A table as the content of a file."""
    if format not in _ENDINGS.values():
        raise InputError(
            f"Cannot write a table as {quote(format)}; expected csv, tsv, xlsx, parquet or jsonl."
        )
    buffer = io.BytesIO()
    _write(frame, format, buffer)
    return buffer.getvalue()


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Write a table in the format of the path's ending. An existing file is replaced whole or not at all."""
    format = table_format(path)
    try:
        with replacing(path) as file:
            _write(frame, format, file)
    except pl.exceptions.ComputeError as error:  # How Polars reports a full disk under Parquet.
        raise InputError(f"Cannot write {path}: {error}.") from error


def _write(frame: pl.DataFrame, format: TableFormat, file: IO[bytes]) -> None:
    if format == "parquet":
        frame.write_parquet(file)
    elif format == "jsonl":
        frame.write_ndjson(file)
    elif format == "xlsx":
        file.write(_workbook(_flattened(frame)))
    else:
        columns = [guarded(cells) if cells.dtype == pl.String else cells for cells in _flattened(frame)]
        headings = guarded(pl.Series(frame.columns, dtype=pl.String))
        safe = pl.DataFrame([cells.alias(heading) for cells, heading in zip(columns, headings, strict=True)])
        # Text is quoted if any holds a semicolon, at which many spreadsheets would split it.
        splits = any(cells.str.contains(";", literal=True).any() for cells in safe.select(pl.col(pl.String)))
        safe.write_csv(
            file,
            separator="," if format == "csv" else "\t",
            quote_style="non_numeric" if splits else "necessary",
        )


def _flattened(frame: pl.DataFrame) -> list[pl.Series]:
    """Columns that fit in a spreadsheet's cells. An undefined figure is blank."""
    columns = []
    for cells in frame:
        if cells.dtype == pl.List:
            cells = cells.cast(pl.List(pl.String)).list.join("; ")
        elif cells.dtype.is_float():
            cells = cells.fill_nan(None)
        elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date, pl.Datetime)):
            cells = spelt_out(cells)
        columns.append(cells)
    return columns


def new_workbook(file: IO[bytes]) -> Any:
    """An XlsxWriter workbook that keeps case data out of the temporary folder."""
    import xlsxwriter  # type: ignore[import-untyped]

    return xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True})


def write_text(sheet: Any, row: int, column: int, text: str, cell_format: Any) -> None:
    """Write a cell as text, whatever it looks like."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup, and not escape it.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], cell_format)
    else:
        sheet.write_string(row, column, text, cell_format)


def _workbook(columns: list[pl.Series]) -> bytes:
    height = len(columns[0]) if columns else 0
    if height > _XLSX_ROWS or len(columns) > _XLSX_COLUMNS:
        raise InputError(
            f"The table has {height:,} rows and {len(columns):,} columns, but an xlsx sheet holds at most "
            f"{_XLSX_ROWS:,} and {_XLSX_COLUMNS:,}. Write CSV or Parquet instead."
        )
    buffer = io.BytesIO()
    book = new_workbook(buffer)
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    for index, cells in enumerate(columns):
        cells = _for_excel(cells)
        write, style = sheet.write_number, None
        if cells.dtype == pl.String:
            # As text, a cell stays inert even after it is edited.
            write, style = partial(write_text, sheet), "@"
        elif cells.dtype == pl.Boolean:
            write = sheet.write_boolean
        elif cells.dtype.is_temporal():
            write, style = (
                sheet.write_datetime,
                "yyyy-mm-dd" if cells.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss",
            )
        cell_format = book.add_format({"num_format": style}) if style else None
        widest = max([len(cells.name), *(len(str(value)) for value in cells.head(200).drop_nulls())])
        sheet.set_column(index, index, min(widest + 3, _WIDEST_COLUMN))
        sheet.write_string(0, index, cells.name, bold)
        for row, value in enumerate(cells.to_list(), 1):
            if value is not None:
                write(row, index, value, cell_format)
    sheet.freeze_panes(1, 0)
    book.close()
    return buffer.getvalue()


def _for_excel(cells: pl.Series) -> pl.Series:
    """Turn to text a column that Excel's numbers or dates cannot hold, and refuse text that it would cut."""
    if cells.dtype.is_float() and cells.is_infinite().any():
        return cells.cast(pl.String)
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any():
        return cells.cast(pl.String)
    if cells.dtype.is_temporal() and (cells.dt.date() < _FIRST_EXCEL_DATE).any():
        return cells.cast(pl.String)
    if cells.dtype == pl.String and (too_long := cells.str.len_chars() > _XLSX_CHARACTERS).any():
        raise InputError(
            f"Row {too_long.arg_true()[0] + 2} of column {quote(cells.name)} is longer than the "
            f"{_XLSX_CHARACTERS:,} characters that an xlsx cell holds. Write CSV or Parquet instead."
        )
    return cells
