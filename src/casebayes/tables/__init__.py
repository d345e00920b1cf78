"""Reading and writing users' tables, given the columns wanted."""

from casebayes.tables.cells import fold_label, parse_boolean, parse_booleans
from casebayes.tables.codes import Codes
from casebayes.tables.faults import RowFaults, raise_faults
from casebayes.tables.reading import Preview, TypedTable, preview_table, read_table
from casebayes.tables.schema import Column, ReadOptions, Source, Upload
from casebayes.tables.writing import table_bytes, table_format, write_table

__all__ = [
    "Codes",
    "Column",
    "Preview",
    "ReadOptions",
    "RowFaults",
    "Source",
    "TypedTable",
    "Upload",
    "fold_label",
    "parse_boolean",
    "parse_booleans",
    "preview_table",
    "raise_faults",
    "read_table",
    "table_bytes",
    "table_format",
    "write_table",
]
