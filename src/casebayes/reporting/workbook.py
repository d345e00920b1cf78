"""A document as an Excel workbook, with a sheet for each section. Charts and drawings are left out."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from typing import Any

from casebayes.reporting.document import (
    Block,
    Bullets,
    Columns,
    Document,
    Figures,
    Heading,
    Notice,
    Number,
    Paragraph,
    Table,
)
from casebayes.reporting.text import printable
from casebayes.tables.writing import new_workbook, write_text

_FIRST_WIDTH, _WIDTH, _PROSE_WIDTH = 42, 14, 98
_LINE_HEIGHT = 15
_LONGEST_SHEET_NAME = 31
_STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 14},
    "column": {"bold": True, "bottom": 1, "text_wrap": True},
    "text": {"text_wrap": True, "valign": "top"},
}


def to_xlsx(document: Document) -> bytes:
    """Each ``Number`` is a number there. All else is text, and never a formula."""
    buffer = io.BytesIO()
    book = new_workbook(buffer)
    book.set_properties({"title": printable(document.title)})
    sheet = _SheetWriter(book, "Summary", document.title, document)
    for block in _in_one_column(document.blocks):
        match block:
            case Heading():
                sheet = _SheetWriter(book, block.text, block.text, document)
            case Table():
                sheet.table(block)
            case Figures():
                rows = [(each.label, each.value, each.note) for each in block.items]
                sheet.table(Table((), rows, (1,)))
            case Notice():
                sheet.prose(f"{block.title}. {block.text}" if block.title else block.text)
            case Paragraph():
                sheet.prose(block.text)
            case Bullets():
                for item in block.items:
                    sheet.prose(item)
    book.close()
    return buffer.getvalue()


def _in_one_column(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Columns):
            yield from _in_one_column(part for column in block.columns for part in column)
        else:
            yield block


class _SheetWriter:
    """Written from the top down."""

    def __init__(self, book: Any, name: str, title: str, document: Document) -> None:
        name = re.sub(r"[\[\]:*?/\\']", " ", printable(name))[:_LONGEST_SHEET_NAME].strip()
        is_free = name and name.lower() not in {each.name.lower() for each in book.worksheets()}
        self._book, self._sheet, self._row = book, book.add_worksheet(name if is_free else None), 0
        self._formats: dict[tuple[str, str, bool], Any] = {}
        self._sheet.set_column(0, 0, _FIRST_WIDTH)
        self._sheet.set_column(1, 40, _WIDTH)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._sheet.merge_range(0, 0, 0, 4, "")
        self._line([title], "title")
        self.prose("\n".join(filter(None, [document.subtitle, document.footer])))

    def prose(self, text: str) -> None:
        if text:
            self._sheet.merge_range(self._row, 0, self._row, 4, "")
            # Excel does not fit a row to merged cells.
            lines = sum(ceil(len(line) / _PROSE_WIDTH) for line in text.splitlines())
            self._sheet.set_row(self._row, _LINE_HEIGHT * lines)
            self._line([text], "text")
        self._row += 1

    def table(self, table: Table) -> None:
        last = len(table.rows[0]) - 1 if table.rows else 0
        if last and last not in table.numeric:
            longest = max(len(row[last]) for row in table.rows)
            self._sheet.set_column(last, last, min(max(longest + 2, _WIDTH), _PROSE_WIDTH))
        if table.columns:
            self._line(table.columns, "column", table.numeric)
        for row in table.rows:
            self._line(row, "text", table.numeric)
        self.prose(table.caption)

    def _line(self, cells: Sequence[str], style: str, numeric: Sequence[int] = ()) -> None:
        for column, cell in enumerate(cells):
            key = style, cell.pattern if isinstance(cell, Number) else "@", column in numeric
            if key not in self._formats:
                own = {"num_format": key[1], "align": "right" if key[2] else "left"}
                self._formats[key] = self._book.add_format(_STYLES[style] | own)
            if isinstance(cell, Number):
                self._sheet.write_number(self._row, column, cell.value, self._formats[key])
            else:
                write_text(self._sheet, self._row, column, printable(cell), self._formats[key])
        self._row += 1
