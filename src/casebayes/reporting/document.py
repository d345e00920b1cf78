"""A format-neutral document, so that one report serves the terminal, HTML, PDF and Excel.

Every string in a document is plain text, never markup. Only ``Drawing.svg`` is trusted.
Code finds a block, column or row by its key, which is never shown, and never by its words.
The web app stores documents under these class and field names, so a new field needs a default.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from casebayes.errors import InputError, quote
from casebayes.files import replacing
from casebayes.reporting.text import directed, printable

if TYPE_CHECKING:
    import jinja2

# Some 250 pages. Typesetting takes about 70 kB of memory a row.
MAX_PDF_ROWS = 10_000
_KEYS = {"key", "column_keys", "row_keys"}


class Number(str):
    """A cell's words, with the ``value`` that a workbook holds in their place, and its Excel ``pattern``."""

    __slots__ = ("pattern", "value")
    value: float
    pattern: str

    def __new__(cls, words: str, value: float = 0, pattern: str = "General") -> Self:
        number = super().__new__(cls, words)
        number.value, number.pattern = value, pattern
        return number


@dataclass(frozen=True)
class _Keyed:
    key: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Heading(_Keyed):
    """Opens a section, which runs to the next heading. Its key is the section's."""

    text: str


@dataclass(frozen=True)
class Paragraph(_Keyed):
    """Running text. ``lead`` sets it larger, for the main finding; ``small`` is for notes."""

    text: str
    lead: bool = False
    small: bool = False


@dataclass(frozen=True)
class Notice(_Keyed):
    """Something that the reader must not miss, under an optional short ``title``."""

    text: str
    title: str = ""


@dataclass(frozen=True)
class Bullets(_Keyed):
    items: Sequence[str]


@dataclass(frozen=True)
class Figure(_Keyed):
    """One headline figure, such as ``Figure("Risk within 90 days", "about 3 in 1,000")``."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Figures(_Keyed):
    """Up to four headline figures in a row."""

    items: Sequence[Figure]


@dataclass(frozen=True)
class Table(_Keyed):
    """Rows of text. ``numeric`` holds the positions of the columns that align right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    caption: str = ""
    column_keys: Sequence[str] = ()
    row_keys: Sequence[str] = ()

    @classmethod
    def keyed(
        cls,
        key: str,
        columns: Mapping[str, str],
        rows: Sequence[Sequence[str]],
        numeric: Collection[str] = (),
        caption: str = "",
        row_keys: Iterable[str] | None = None,
    ) -> Self:
        """``columns`` gives each key's heading. A row's key is its first cell, unless ``row_keys`` differ."""
        keys = list(columns)
        row_keys = [row[0] for row in rows] if row_keys is None else list(row_keys)
        positions = [keys.index(name) for name in numeric]
        return cls(list(columns.values()), rows, positions, caption, keys, row_keys, key=key)

    def column(self, key: str) -> dict[str, str]:
        """One column's cells, by the key of their row."""
        at = self.column_keys.index(key)
        return {row_key: row[at] for row_key, row in zip(self.row_keys, self.rows, strict=True)}


@dataclass(frozen=True)
class Chart(_Keyed):
    """A Vega-Lite spec. ``description`` is for readers who cannot see it. Terminals leave it out."""

    spec: Mapping[str, Any]
    description: str
    caption: str = ""


@dataclass(frozen=True)
class Drawing(_Keyed):
    """SVG made by this package, such as a model's graph. Terminals leave it out."""

    svg: str
    description: str
    caption: str = ""


@dataclass(frozen=True)
class Columns(_Keyed):
    """Runs of blocks set side by side where there is room."""

    columns: Sequence[Sequence["Block"]]


Block = Heading | Paragraph | Notice | Bullets | Figures | Table | Chart | Drawing | Columns


@dataclass(frozen=True)
class Document:
    """``footer`` is repeated on every page of a PDF. ``compact`` sets it tight, on one page."""

    title: str
    blocks: Sequence[Block]
    subtitle: str = ""
    footer: str = ""
    compact: bool = False


def without(blocks: Iterable[Block], *keys: str) -> list[Block]:
    """The blocks that have none of these keys."""
    return [block for block in blocks if block.key not in keys]


def to_html(document: Document) -> str:
    """One self-contained page, with no script and nothing to fetch."""
    return _html_layout().render(document=_laid_out(document))


def for_notebook(document: Document) -> str:
    """The page in a frame, which keeps its styles out of the notebook."""
    page = to_html(document).replace("&", "&amp;").replace('"', "&quot;")
    return f'<iframe srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'


def to_pdf(document: Document) -> bytes:
    """A tagged A4 PDF. A character that no installed font has is written as its code, with a note."""
    from casebayes.reporting.pdf import typeset

    if (rows := sum(len(block.rows) for block in document.blocks if isinstance(block, Table))) > MAX_PDF_ROWS:
        raise InputError(
            f"A PDF holds at most {MAX_PDF_ROWS:,} rows, and this has {rows:,}. Use HTML or a table."
        )
    return typeset(_laid_out(document))


def save(document: Document, path: Path) -> None:
    """Write HTML or PDF, by the path's ending."""
    if path.suffix.lower() not in {".html", ".htm", ".pdf"}:
        raise InputError(f"Cannot write a report to {quote(path.name)}: the name must end in .html or .pdf.")
    content = to_pdf(document) if path.suffix.lower() == ".pdf" else to_html(document).encode()
    with replacing(path) as file:
        file.write(content)


def _laid_out(part: Any) -> Any:
    """The document as the plain data that both layouts read, with its charts drawn."""
    match part:
        case str():
            return directed(printable(part))
        case int():
            return part
        case Chart():
            from casebayes.reporting.theme import to_svg

            return _laid_out(Drawing(to_svg(part.spec), part.description, part.caption))
        case Sequence():
            return [_laid_out(item) for item in part]
    data = {name: _laid_out(value) for name, value in vars(part).items() if name not in _KEYS}
    return {"kind": type(part).__name__.lower(), **data}


@cache
def _html_layout() -> "jinja2.Template":
    import jinja2

    folder = files(__package__) / "layouts"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("document.html")
