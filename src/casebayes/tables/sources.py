"""Loading a file or frame as a grid of cells. The format is told from the content, not the ending."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from casebayes.decoding import as_utf8
from casebayes.errors import InputError, quote, trying_to
from casebayes.tables import limits
from casebayes.tables.delimited import read_delimited
from casebayes.tables.frames import read_json_lines, read_pandas, read_parquet, read_polars
from casebayes.tables.grid import Grid
from casebayes.tables.headings import Wanted
from casebayes.tables.schema import Column, Excerpt, ReadOptions, Source, Upload

_FRAME = "The table"
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "is an old xls workbook or has a password. Save it as xlsx or CSV, with no password",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"%PDF": "is a PDF. Export the table as xlsx or CSV",
}


def load_grid(source: Source | Grid, columns: Sequence[Column], options: ReadOptions) -> Grid:
    """A source's cells. The wanted ``columns`` serve to find its header and its sheet."""
    if isinstance(source, Grid):
        return source
    if isinstance(source, pl.DataFrame):
        return read_polars(_FRAME, source)
    if isinstance(source, Excerpt):
        return replace(read_polars(source.name, source.frame, source.lines), name=source.name)
    if isinstance(source, str | Path):
        source = _read_file(Path(source))
    if isinstance(source, Upload):
        name = source.name if source.name.isprintable() else quote(source.name)
        grid = _read_bytes(name, source.data, Wanted.under(options, columns), options)
        return replace(grid.without_twins(), name=name, is_file=True)
    if hasattr(source, "reset_index") and hasattr(source, "columns"):
        return read_pandas(_FRAME, source).without_twins()
    raise InputError(f"Expected a file's path or a Polars or pandas DataFrame, not {type(source).__name__}.")


def _read_file(path: Path) -> Upload:
    with trying_to(f"read {path}"):
        size = path.stat().st_size
        limits.check_limit(str(path), size, limits.FILE_BYTES, "bytes")
        if size:
            return Upload(str(path), path.read_bytes())
        with path.open("rb") as pipe:  # A pipe has no size until it is read.
            data = bytearray()
            while len(data) <= limits.FILE_BYTES and (block := pipe.read(2**20)):
                data += block
        return Upload(str(path), bytes(data))


def _read_bytes(name: str, data: bytes, wanted: Wanted, options: ReadOptions) -> Grid:
    limits.check_limit(name, len(data), limits.FILE_BYTES, "bytes")
    if data.startswith(b"PK\x03\x04"):
        from casebayes.tables.workbook import read_workbook

        return read_workbook(name, data, wanted, options.sheet)
    if data.startswith(b"PAR1"):
        return read_parquet(name, data)
    for signature, problem in _NOT_READ.items():
        if data.startswith(signature):
            raise InputError(f"{name} {problem}.")
    text = as_utf8(name, data, options.encoding)
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    is_json = re.match(rb'\s*(?:\[\s*)?\{\s*["}]', text)
    grid = read_json_lines(name, text) if is_json else read_delimited(name, text, wanted)
    # Text grows on becoming UTF-8 only from a code page of single bytes.
    return replace(grid, encoding_assumed=not options.encoding and len(text) > len(data))
