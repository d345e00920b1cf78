"""What a caller asks for: the source, the columns wanted and how to settle what a file leaves open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

import polars as pl

from casebayes.errors import InputError, quote

Kind: TypeAlias = Literal["text", "code", "number", "date", "boolean"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]

LINE = "line"


@dataclass(frozen=True)
class Column:
    """A column that the caller wants.

    ``required`` is about the heading and ``blank_ok`` about the cells. By default, blank cells are
    allowed in optional columns only. A ``code`` is text that repeats a great deal.
    """

    name: str
    kind: Kind = "text"
    required: bool = True
    aliases: tuple[str, ...] = ()
    blank_ok: bool | None = None

    def __post_init__(self) -> None:
        if self.name == LINE:
            raise InputError(f"A column cannot be read under the name {LINE!r}, which numbers the rows.")
        if self.blank_ok is None:
            object.__setattr__(self, "blank_ok", not self.required)


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file may leave open. Most files need none.

    ``columns`` maps our name for a column to its heading in the file. An empty heading says that the
    file lacks that optional column.
    """

    encoding: str | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order is {quote(self.date_order)}; expected 'dmy' or 'mdy'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is {quote(self.decimal)}; expected '.' or ','.")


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
