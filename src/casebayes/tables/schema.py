"""What a caller asks for: the source, the columns wanted and how to settle what a file leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

import polars as pl

from casebayes.errors import InputError, quote
from casebayes.files import replacing

Kind: TypeAlias = Literal["text", "code", "number", "date", "boolean"]
Role: TypeAlias = Literal["reference", "category", "birth", "verbatim"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]

LINE = "line"


@dataclass(frozen=True)
class Column:
    """A column that the caller wants.

    ``required`` is about the heading and ``blank_ok`` about the cells. By default, blank cells are
    allowed in optional columns only. A ``code`` is text that repeats a great deal.

    The ``role`` refines the kind. A ``reference`` identifies someone, so it is never taken for a missing
    value and is refused if a spreadsheet has rounded it. In a ``category``, NA and the like are blanks.
    A two-digit year of ``birth`` is in the past. A ``verbatim`` column's words are the caller's to replace.
    """

    name: str
    kind: Kind = "text"
    required: bool = True
    aliases: tuple[str, ...] = ()
    blank_ok: bool | None = None
    role: Role | None = None

    def __post_init__(self) -> None:
        if self.name == LINE:
            raise InputError(f"A column cannot be read under the name {LINE!r}, which numbers the rows.")
        if self.blank_ok is None:
            object.__setattr__(self, "blank_ok", not self.required)


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file may leave open. Most files need none.

    Attributes
    ----------
    columns
        From our name for a column to its heading. An empty heading says that the file lacks that column.
    missing
        Codes for a missing value, such as ``"999"`` or ``"1900-01-01"``.
    words
        For a column, what each of the unit's own words stands for: ``{"grade": {"High": "1A"}}``.
    trust
        Columns whose unusual values are right as they stand; or ``"rows"``, if every row is data.
    name
        Of a saved mapping. One may name columns that a command does not read.
    """

    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()
    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    trust: Sequence[str] = ()
    name: str | None = None

    def __post_init__(self) -> None:
        for name in ("missing", "trust"):
            given = getattr(self, name)
            each = (str(one).strip() for one in ([given] if isinstance(given, str | float | int) else given))
            object.__setattr__(self, name, tuple(filter(None, each)))
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order is {quote(self.date_order)}; expected 'dmy' or 'mdy'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is {quote(self.decimal)}; expected '.' or ','.")

    @staticmethod
    def load(path: str | Path) -> "ReadOptions":
        """Read a mapping that :meth:`save` or the app has written."""
        from casebayes.tables.mappings import load_mapping

        return load_mapping(Path(path))

    def save(self, path: str | Path) -> None:
        """Keep these options as a mapping, in a TOML file."""
        from casebayes.tables.mappings import mapping_text

        with replacing(path) as file:
            file.write(mapping_text(self).encode())


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Excerpt:
    """Some rows of a larger table, under its name and with their lines in it."""

    name: str
    frame: pl.DataFrame
    lines: pl.Series


class PandasFrame(Protocol):
    """As much of a pandas DataFrame as is used here, so that pandas need not be installed."""

    @property
    def index(self) -> Any: ...

    def items(self) -> Any: ...

    def reset_index(self) -> Any: ...


Source: TypeAlias = str | Path | Upload | Excerpt | pl.DataFrame | PandasFrame
