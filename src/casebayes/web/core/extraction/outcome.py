"""What came of reading a file."""

from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    """The values are stored."""

    READ = "read"
    PARTLY_READ = "partly_read"
    SCAN = "scan"
    LOCKED = "locked"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    UNKNOWN_KIND = "unknown_kind"
    INTERRUPTED = "interrupted"
    """No fault was found in the file, so another try may succeed."""

    @property
    def problem(self) -> str:
        """A sentence for a page. It is empty if all was read."""
        return _PROBLEMS[self]


_PROBLEMS = {
    Outcome.READ: "",
    Outcome.PARTLY_READ: "Only part could be read: it is very long, or holds a scan or an unreadable file.",
    Outcome.SCAN: "It could not be read: it is a scan or a picture.",
    Outcome.LOCKED: "It could not be read: it needs a password or a key.",
    Outcome.DAMAGED: "It could not be read: it is damaged.",
    Outcome.TOO_LARGE: "It could not be read: it is too large or too complex.",
    Outcome.UNKNOWN_KIND: "It could not be read: it is not a PDF, Word (docx, rtf), email or text file.",
    Outcome.INTERRUPTED: "It could not be read: the reading was cut short.",
}


class Extracted(NamedTuple):
    outcome: Outcome
    text: str = ""
