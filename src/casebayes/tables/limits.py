"""How large a table may be."""

from casebayes.errors import InputError

FILE_BYTES = 4 * 2**30
UNPACKED_XLSX_BYTES = 2**30
XLSX_GROWTH = 100
"""How many times its own size a workbook may unpack to, past ``ANY_XLSX_BYTES``."""
ANY_XLSX_BYTES = 64 * 2**20
ROWS = 50_000_000
COLUMNS = 1_000
CELLS = 500_000_000
XLSX_CELLS = 30_000_000
HEADER_SEARCH_ROWS = 100
MAPPING_BYTES = 2**20


def check_limit(name: str, found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise InputError(f"{name} is too large: it has {found:,} {unit}, and the limit is {limit:,}.")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, COLUMNS, "columns")
    check_limit(name, rows, ROWS, "rows")
    check_limit(name, rows * columns, CELLS, "cells")
