"""Excel workbooks.

fastexcel reads the cells. It turns error cells into blanks or fails on them, says nothing of merged cells,
and sets memory aside for a sheet's whole extent, so each sheet's XML is first searched for those.
"""

import io
import posixpath
import re
import zipfile
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

import fastexcel
import polars as pl

from casebayes.errors import InputError, Parameter, Remedy, quote, suggest
from casebayes.tables import limits
from casebayes.tables.cells import fold_label, spelt_out, tidy
from casebayes.tables.damage import UNCALCULATED
from casebayes.tables.grid import Grid, empty_rows, line_numbers, without_rows
from casebayes.tables.headings import Wanted
from casebayes.tables.numbers import AMBIGUOUS
from casebayes.tables.unpacking import check_archive, check_shared_text, shared_text_sizes

_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, EOFError, LookupError, NotImplementedError, RuntimeError, ValueError),
    *(ElementTree.ParseError, fastexcel.FastExcelError),
)
_NS = r"(?:\w+:)?"
_FORMULA = rf"<{_NS}f\b[^>]*>(?:[^<]*</{_NS}f>)?"
_VALUE = rf"<{_NS}(?:v>[^<]|is>)"
_ERROR_TYPE = rf'(<{_NS}c\s[^>]*\bt=)"e"'
_NO_RESULT = rf"<{_NS}v ?/>|<{_NS}v></{_NS}v>"
_MERGED = r'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"'
_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"
# fastexcel rounds to nine decimal places when it gives a number as text.
_LONG_NUMBER = r"v>-?[0-9]*\.?(?:[0-9]{10,}\.?[0-9]*[Ee]|[0-9]*[Ee])|v>-?[0-9]*\.[0-9]{10}"


class _Sheet(NamedTuple):
    name: str
    xml: pl.Series
    cells: list[pl.Series]
    score: tuple[bool, int]
    header: int


def read_workbook(name: str, data: bytes, wanted: Wanted, sheet: str | None) -> Grid:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_archive(name, archive, len(data))
            text_sizes = shared_text_sizes(archive)
            parts, visible = _list_sheets(archive)
            settings = archive.read("xl/workbook.xml")
            recalculates = bool(re.search(rb'fullCalcOnLoad="(1|true)"', settings))
            candidates = [_named(name, sheet, list(parts))] if sheet else visible
            saved = {parts[each]: archive.read(parts[each]).decode() for each in candidates}
            markup = {part: _errors_as_text(xml, recalculates) for part, xml in saved.items()}
            book = fastexcel.read_excel(data if markup == saved else _repacked(archive, markup))
            sheets = [_load(name, book, each, markup[parts[each]], wanted, text_sizes) for each in candidates]
        chosen = _choose(name, sheets)
        cells, stored = _with_exact_numbers(book, chosen)
    except InputError:
        raise
    except _DAMAGED as error:
        raise InputError(f"{name} is damaged, or is not an xlsx workbook. Save it as xlsx or CSV.") from error
    headings = tuple(tidy(column[chosen.header] or "") for column in cells)
    cells = [column.slice(chosen.header + 1) for column in _with_merges(cells, chosen)]
    cells, lines = without_rows(empty_rows(cells), cells, line_numbers(chosen.header + 2, len(cells[0])))
    return Grid(
        headings,
        cells,
        lines,
        stored_numbers=stored,
        sheet=chosen.name,
        sheets=tuple(visible),
        counts_from_1904=bool(re.search(rb'date1904="(1|true)"', settings)),
    )


def _list_sheets(archive: zipfile.ZipFile) -> tuple[dict[str, str], list[str]]:
    """Where each worksheet's XML is, and which of them are visible."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {
        link.get("Id"): link.attrib["Target"] for link in links if link.attrib["Type"].endswith("/worksheet")
    }
    parts, visible = {}, []
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if link in targets:
            parts[sheet.attrib["name"]] = posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
            if sheet.get("state", "visible") == "visible":
                visible.append(sheet.attrib["name"])
    return parts, visible


def _named(name: str, sheet: str, sheets: list[str]) -> str:
    for each in sheets:
        if fold_label(each) == fold_label(sheet):
            return each
    raise InputError(f"{name} has no sheet {quote(sheet)}; {suggest(sheet, sheets)}")


def _load(
    name: str, book: fastexcel.ExcelReader, sheet: str, markup: str, wanted: Wanted, text_sizes: pl.Series
) -> _Sheet:
    xml = pl.Series([markup])
    where = f"{name}, sheet {quote(sheet)},"
    _check_extent(where, xml)
    check_shared_text(where, xml, text_sizes)
    cells = [column.str.replace(_MIDNIGHT, "$1") for column in _cells(book, sheet, "string")]
    top = zip(*(column.head(limits.HEADER_SEARCH_ROWS).to_list() for column in cells), strict=True)
    return _Sheet(sheet, xml, cells, *wanted.best_row([[tidy(cell or "") for cell in row] for row in top]))


def _cells(book: fastexcel.ExcelReader, sheet: str, dtype: fastexcel.DType) -> list[pl.Series]:
    """Rows count from the top of the sheet, but columns from the first that is used."""
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars().get_columns()


def _find(xml: pl.Series, pattern: str) -> pl.Series:
    return xml.str.extract_all(pattern).explode().drop_nulls()


def _filled_addresses(xml: pl.Series) -> pl.Series:
    return _find(xml, r' r="[A-Z]+[0-9]+"(?:[^>]*[^/>])?>')


def _column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _check_extent(name: str, xml: pl.Series) -> None:
    if not xml.str.contains(r' r="(?:[A-Z]{2,}[0-9]|[A-Z][0-9]{7})').item():
        return  # At most 26 columns by a million rows.
    addresses = _filled_addresses(xml)
    letters = addresses.str.extract("([A-Z]+)").unique()
    columns = max((_column_index(each[:4]) + 1 for each in letters), default=0)
    rows = addresses.str.extract("([0-9]{1,12})").cast(pl.Int64).max()
    limits.check_limit(name, columns, limits.COLUMNS, "columns")
    limits.check_limit(name, columns * (rows if isinstance(rows, int) else 0), limits.XLSX_CELLS, "cells")


def _choose(name: str, sheets: list[_Sheet]) -> _Sheet:
    filled = [sheet for sheet in sheets if any(column.null_count() < len(column) for column in sheet.cells)]
    if not filled:
        raise InputError(
            f"{name} is empty." if len(sheets) != 1 else f"{name}, sheet {quote(sheets[0].name)}, is empty."
        )
    complete = [sheet for sheet in filled if sheet.score[0]]
    complete = [sheet for sheet in complete if len(sheet.cells[0]) > sheet.header + 1] or complete[:1]
    if len(complete) > 1:
        names = ", ".join(quote(sheet.name) for sheet in complete[:12])
        raise InputError(
            f"{name} has the columns expected on several sheets: {names}.",
            remedies=[Remedy("choose one with", Parameter("sheet"))],
        )
    return max(complete or filled, key=lambda sheet: sheet.score)


def _with_exact_numbers(book: fastexcel.ExcelReader, sheet: _Sheet) -> tuple[list[pl.Series], frozenset[str]]:
    """Restore lost digits, and tell the number 1.234 from that text. Each costs another read."""
    rounded = sheet.xml.str.contains(_LONG_NUMBER).item()
    if not rounded and not any(column.str.contains(AMBIGUOUS).any() for column in sheet.cells):
        return sheet.cells, frozenset()
    cells = []
    stored: set[str] = set()
    # Text has no reading as a boolean, whereas every number has.
    truths = _cells(book, sheet.name, "boolean")
    floats = _cells(book, sheet.name, "float") if rounded else None
    for index, text in enumerate(sheet.cells):
        is_number = truths[index].is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
        if floats:
            text = spelt_out(floats[index]).zip_with(is_number & floats[index].is_not_null(), text)
        cells.append(text)
        stored.update(text.filter(is_number & text.str.contains(AMBIGUOUS)).unique())
    return cells, frozenset(stored)


def _first_column(xml: pl.Series) -> int:
    if xml.str.contains(rf' r="A[0-9]+"[^>]*>{_VALUE}').item():
        return 0
    filled = _find(xml, rf' r="[A-Z]+[0-9]+"[^>]*>(?:{_FORMULA})?{_VALUE}')
    return min(map(_column_index, filled.str.extract("([A-Z]+)").unique()), default=0)


def _errors_as_text(markup: str, recalculates: bool) -> str:
    """Mark error cells, and formulas with no saved result, as text such as ``#N/A``.

    Programs that write formulas give each the result 0, and ask the spreadsheet to recalculate on opening.
    """
    xml = pl.Series([markup]).str.replace_all(_ERROR_TYPE, '$1"str"')
    if xml.str.contains(rf"<{_NS}f\b").item():
        some_result = xml.str.contains(rf"{_FORMULA}<{_NS}v>(?:[^0<]|0[^<])").item()
        absent = _NO_RESULT if some_result or not recalculates else rf"{_NO_RESULT}|<{_NS}v>0</{_NS}v>"
        # A formula whose result is empty text is marked t="str", so it does not match.
        attributes = r'(?:\s+(?:[^t\s>][\w:]*="[^"]*"|t="n"))*'
        cell = rf'<({_NS})c{attributes}?\s+(r="\w+"){attributes}\s*>{_FORMULA}(?:{absent})?</{_NS}c>'
        xml = xml.str.replace_all(cell, f'<${{1}}c $2 t="str"><${{1}}v>{UNCALCULATED}</${{1}}v></${{1}}c>')
    return str(xml.item())


def _repacked(archive: zipfile.ZipFile, changed: dict[str, str]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for part in dict.fromkeys(archive.namelist()):
            copy.writestr(part, changed.get(part) or archive.read(part))
    return file.getvalue()


def _with_merges(cells: list[pl.Series], sheet: _Sheet) -> list[pl.Series]:
    """A cell merged down several rows belongs to each of them."""
    merges = _find(sheet.xml, _MERGED).str.extract_groups(_MERGED).to_list()
    first = _first_column(sheet.xml) if merges else 0
    taken_from: dict[int, list[int]] = {}
    for merge in merges:
        letters, top, bottom = merge.values()
        index, top, bottom = _column_index(letters) - first, int(top) - 1, min(int(bottom), len(cells[0]))
        if sheet.header < top < bottom - 1 and 0 <= index < len(cells):
            if index not in taken_from:
                taken_from[index] = list(range(len(cells[0])))
            taken_from[index][top:bottom] = [top] * (bottom - top)
    return [
        column.gather(taken_from[index]) if index in taken_from else column
        for index, column in enumerate(cells)
    ]
