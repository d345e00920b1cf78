"""What the two kinds of import share: the user's choices, and the shape of a checked file."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from casebayes.errors import InputError
from casebayes.tables import ReadOptions
from casebayes.tables.schema import DateOrder, DecimalMark
from casebayes.web.cases.models import Batch
from casebayes.web.core.accounts.models import Team, User

SAME_PERSON = "same_person"
"""Among the ``words``: references whose row is about the person of an existing case, under another name."""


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
    words: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a column, what each of the file's own words stands for. An empty meaning is a blank or no row."""
    missing: list[str] = field(default_factory=list)
    trust: list[str] = field(default_factory=list)
    keep_recorded: bool = False
    close_today: bool = False
    """Cases that are closed by their status, and give no date, close on the day of the import."""
    mapping: int | None = None
    """The saved mapping that these started from; 0 for none; or None until one has been looked for."""

    @property
    def options(self) -> ReadOptions:
        given = (self.encoding, self.date_order, self.decimal, self.sheet, self.columns)
        return ReadOptions(*given, self.missing, self.words, self.trust, name="import")

    @property
    def has_own_shape(self) -> bool:
        """Whether there is anything that a saved mapping would spare the user next time."""
        return any((self.columns, self.words, self.missing, self.date_order, self.decimal, self.encoding))

    def options_without(self, columns: Collection[str]) -> ReadOptions:
        """Without the words of these columns, whose meanings depend on each row's case or team."""
        return replace(
            self.options, words={name: own for name, own in self.words.items() if name not in columns}
        )

    def team_of(self, user: User) -> Team | None:
        return user.teams.filter(pk=self.team or 0).first()


Finish = Callable[[dict[str, Any], Batch | None], None]


class CheckedImport(Protocol):
    """A file with no fault."""

    @property
    def counts(self) -> dict[str, Any]:
        """How many rows are new, repeated and so on. They are kept after the file, so hold no names."""

    def store(self, progress: Callable[[float], None], finish: Finish) -> None:
        """Store all of it or none. ``finish`` gets the counts and any batch, in the same transaction."""


def combine_errors(errors: list[InputError]) -> InputError:
    """Several checks' faults as one list in row order."""
    if whole := next((error for error in errors if not error.faults), None):
        return whole
    faults = sorted((fault for error in errors for fault in error.faults), key=lambda fault: fault.row or 0)
    return InputError(errors[0].summary, faults, sum(error.total for error in errors))
