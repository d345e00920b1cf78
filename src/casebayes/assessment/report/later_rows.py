"""Saying that an earlier as-of date has left rows out."""

from dataclasses import replace
from datetime import date

from casebayes.reporting.document import Document, Paragraph
from casebayes.reporting.quantities import counted, day


def later_rows_sentence(count: int, as_of: date) -> str:
    return f"Left out, as dated after {day(as_of)}: {counted(count, 'row')}."


def with_later_rows(document: Document, count: int, as_of: date) -> Document:
    if not count:
        return document
    return replace(document, blocks=[Paragraph(later_rows_sentence(count, as_of)), *document.blocks])
