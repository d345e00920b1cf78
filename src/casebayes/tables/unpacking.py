"""Refusing a small workbook that would fill the memory, before it is loaded."""

import copy
import zipfile

import polars as pl

from casebayes.tables import limits

_CHUNK = 2**20
_SHARED_CELL = r"""\bt\s*=\s*["']s["'][^>]*>\s*<(?:\w+:)?v[^>]*>\s*[0-9]{1,9}"""


def check_archive(name: str, archive: zipfile.ZipFile, packed: int) -> None:
    most = min(limits.UNPACKED_XLSX_BYTES, max(limits.ANY_XLSX_BYTES, packed * limits.XLSX_GROWTH))
    members = archive.infolist()
    limits.check_limit(name, sum(member.file_size for member in members), most, "bytes when unpacked")
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(member.filename)
        # Python stops at the size that the archive states, but the workbook reader would go on.
        longer = copy.copy(member)
        longer.file_size += 1
        with archive.open(longer) as content:
            if sum(map(len, iter(lambda: content.read(_CHUNK), b""))) > member.file_size:
                raise zipfile.BadZipFile(member.filename)


def shared_text_sizes(archive: zipfile.ZipFile) -> pl.Series:
    """The size of each text that the workbook stores once, for its cells to refer to by number."""
    parts = [archive.read(part) for part in archive.namelist() if part.lower().endswith("sharedstrings.xml")]
    xml = pl.Series([b"".join(parts).decode(errors="replace")])
    entries = xml.str.replace_all(r"<(?:\w+:)?si\b[^>]*>", "\0").str.split("\0").explode().slice(1)
    return entries.str.len_bytes().cast(pl.Int64)


def check_shared_text(name: str, xml: pl.Series, sizes: pl.Series) -> None:
    """Each cell gets its own copy of a shared text."""
    if sizes.is_empty():
        return
    most_cells = xml.str.len_bytes().item() // len('<c t="s"><v>0</v></c>')
    if most_cells * sizes.top_k(1).item() > limits.UNPACKED_XLSX_BYTES:
        numbers = xml.str.extract_all(_SHARED_CELL).explode().str.extract("([0-9]+)$").cast(pl.Int64)
        total = int(sizes.gather(numbers.filter(numbers < len(sizes))).sum())
        limits.check_limit(name, total, limits.UNPACKED_XLSX_BYTES, "bytes of text")
