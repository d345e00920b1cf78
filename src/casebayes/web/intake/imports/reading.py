"""What the two kinds of import share: the user's choices, and the shape of a checked file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from casebayes.errors import InputError
from casebayes.tables import ReadOptions
from casebayes.tables.schema import DateOrder, DecimalMark
from casebayes.web.core.accounts.models import Team, User


@dataclass(frozen=True)
class ImportOptions:
    columns: dict[str, str] = field(default_factory=dict)
    """Our name to the file's heading, or to nothing. Empty until the user has seen the headings."""
    sheet: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    team: int | None = None
    model: int | None = None
    signals: dict[str, str] = field(default_factory=dict)
    """The file's name for a signal to the model's, or to nothing where its rows are to be left out."""
    keep_recorded: bool = False

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(self.encoding, self.date_order, self.decimal, self.sheet, self.columns)

    def team_of(self, user: User) -> Team | None:
        return user.teams.filter(pk=self.team or 0).first()


class CheckedImport(Protocol):
    """A file with no fault."""

    @property
    def counts(self) -> dict[str, Any]:
        """How many rows are new, repeated and so on. They are kept after the file, so hold no names."""

    def store(self, progress: Callable[[float], None], finish: Callable[[dict[str, Any]], None]) -> None:
        """Store all of it or none. ``finish`` gets the counts, inside the transaction that stores it."""


def combine_errors(errors: list[InputError]) -> InputError:
    """Several checks' faults as one list in row order."""
    if whole := next((error for error in errors if not error.faults), None):
        return whole
    faults = sorted((fault for error in errors for fault in error.faults), key=lambda fault: fault.row or 0)
    return InputError(errors[0].summary, faults, sum(error.total for error in errors))
