"""Print a document in a terminal. Users' text never acts as markup or as an escape sequence."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from casebayes.reporting.document import (
    Block,
    Bullets,
    Columns,
    Document,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.text import one_line, printable

_WIDEST_PROSE = 100
_ROOMY_COLUMN = 18
_NARROWEST_COLUMN = 6
_GAP = "  "
_BOLD = Style(bold=True)


def print_document(document: Document, console: Console | None = None) -> None:
    """Print everything but the charts and drawings, wrapped to the terminal's width."""
    console = console or Console()
    segments = (
        Segment(text.encode(console.encoding, "backslashreplace").decode(console.encoding), style)
        for text, style, _ in _Layout(console).document(document)
    )
    console.print(Segments(segments), crop=False, end="")


def _lines(lines: Sequence[str], style: Style | None = None) -> Segment:
    return Segment("".join(f"{line}\n" for line in lines), style)


class _Layout:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._wrap = cache(self._wrap_afresh)

    def document(self, document: Document) -> Iterator[Segment]:
        yield self._prose(document.title, _BOLD)
        if document.subtitle:
            yield self._prose(document.subtitle)
        previous: Block | None = None
        for block in _shown(document.blocks):
            if not (
                isinstance(previous, Heading) or (isinstance(previous, Notice) and isinstance(block, Notice))
            ):
                yield Segment.line()
            yield from self._block(block)
            previous = block
        if document.footer:
            yield Segment.line()
            yield self._prose(document.footer)

    def _block(self, block: Block) -> Iterator[Segment]:
        match block:
            case Heading():
                yield self._prose(block.text, _BOLD)
            case Paragraph():
                yield self._prose(block.text)
            case Notice():
                yield self._prose(f"{block.title}: {block.text}" if block.title else block.text, marker="! ")
            case Bullets():
                yield from (self._prose(item, marker="- ") for item in block.items)
            case Figures():
                for figure in block.items:
                    note = f" ({figure.note})" if figure.note else ""
                    yield self._prose(f"{figure.label}: {figure.value}{note}")
            case Table():
                yield from self._table(block)

    def _prose(self, text: str, style: Style | None = None, marker: str = "") -> Segment:
        width = min(self._console.width, _WIDEST_PROSE) - len(marker)
        first, *rest = self._wrap(printable(text), width)
        return _lines([marker + first, *(" " * len(marker) + line for line in rest)], style)

    def _table(self, table: Table) -> Iterator[Segment]:
        """Rich's own tables lay out a few thousand rows a second, too few for a large caseload."""
        columns = list(zip(table.columns, *table.rows, strict=True))
        # A long column repeats a few texts, so each is laid out once.
        shown = [{text: one_line(text) for text in set(column)} for column in columns]
        bodies = [{own[text] for text in set(column[1:])} for own, column in zip(shown, columns, strict=True)]
        widths = _column_widths(list(map(one_line, table.columns)), bodies, self._console.width)

        def cell_lines(at: int) -> Iterator[list[str]]:
            width, laid_out = widths[at], {}
            for text, tidy in shown[at].items():
                padded = [(line, " " * (width - cell_len(line))) for line in self._wrap(tidy, width)]
                laid_out[text] = [pad + line if at in table.numeric else line + pad for line, pad in padded]
            return map(laid_out.__getitem__, columns[at])

        def row_lines(*cells: list[str]) -> str:
            return "\n".join(
                _GAP.join([part or " " * width for part, width in zip(parts, widths, strict=True)]).rstrip()
                for parts in zip_longest(*cells)
            )

        heading, *body = map(row_lines, *map(cell_lines, range(len(columns))))
        rule = "-" if self._console.options.ascii_only else "─"
        yield _lines([heading], _BOLD)
        yield _lines([_GAP.join(rule * width for width in widths), *body])
        if table.caption:
            yield Segment.line()
            yield self._prose(table.caption)

    def _wrap_afresh(self, text: str, width: int) -> list[str]:
        if cell_len(text) <= width and "\n" not in text:
            return [text]
        return [
            line.plain.rstrip() for line in Text(text).wrap(self._console, max(width, 2), overflow="fold")
        ]


def _shown(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that a terminal can show, less the headings that this leaves with nothing under them."""
    flat: list[Block] = []
    for block in blocks:
        if isinstance(block, Columns):
            flat += [inner for column in block.columns for inner in _shown(column)]
        elif isinstance(block, Heading | Paragraph | Notice | Bullets | Figures | Table):
            flat.append(block)
    following = [*flat[1:], Heading("")]
    return [b for b, after in zip(flat, following, strict=False) if not type(b) is type(after) is Heading]


def _column_widths(headings: Sequence[str], bodies: Sequence[set[str]], available: int) -> list[int]:
    """Fit the columns by wrapping long text first, then headings, then short text, and words last."""
    columns = list(zip(headings, bodies, strict=True))
    room = available - len(_GAP) * (len(columns) - 1)
    cells = [max(map(cell_len, body), default=1) for _, body in columns]
    words = [
        max((cell_len(word) for text in (heading, *body) for word in text.split()), default=1)
        for heading, body in columns
    ]
    widths = [
        min(max(cell_len(heading), cell), room) for (heading, _), cell in zip(columns, cells, strict=True)
    ]
    roomy = [max(word, _ROOMY_COLUMN) for word in words]
    for floors in (roomy, list(map(max, cells, words)), words, [_NARROWEST_COLUMN] * len(columns)):
        while sum(widths) > room and (spare := [at for at, floor in enumerate(floors) if widths[at] > floor]):
            widths[max(spare, key=widths.__getitem__)] -= 1
    return [max(width, 1) for width in widths]
