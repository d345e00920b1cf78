"""The library's messages name the command line's options. On a page, those are fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from casebayes.errors import InputError

OTHER_HEADING = r"(?<=; )(?:if it has another heading|to read it), give --column .*"
OTHER_ENCODING = r"Name its encoding with --encoding"

# Every form that reads a file gives its fields these labels.
_FIELDS = {
    r"--date-order(?: dmy or (?:--date-order )?mdy| dmy)?": "the “Order of dates” setting",
    r"--decimal \. or --decimal ,": "the “Decimal mark” setting",
    r"--sheet\b": "the “Sheet” setting",
    r"--levels\b": "“Ratings in words”",
    r"--positive\b": "“Word for the outcome”",
    r"give --weight": "set “Column that counts people” to",
    r"with --step\b": "under “Columns that are steps”",
    OTHER_ENCODING: "Save it as UTF-8",
    r"--encoding ": "The encoding ",
    OTHER_HEADING: "if it has another heading, change that in the file",
    r"give --column \w+=HEADING": "change that heading",
}


def for_a_page(message: str, own: Mapping[str, str] | None = None) -> str:
    """``own`` has patterns and words for a page with more fields, and is applied first."""
    for pattern, words in [*(own or {}).items(), *_FIELDS.items()]:
        message = re.sub(pattern, words, message)
    return message


@contextmanager
def worded_for_a_page() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(for_a_page(str(error))) from error
