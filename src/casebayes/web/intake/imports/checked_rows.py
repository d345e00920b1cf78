"""A checked file of reports, kept from its preview so that confirming it need not check every row again."""

import io

import polars as pl
from django.utils import timezone

from casebayes.version import __version__
from casebayes.web.cases.models import REPORT_FIELDS
from casebayes.web.cases.services.batches import Watermark
from casebayes.web.cases.services.duplicates import STATUS_COLUMNS, DuplicateCheck
from casebayes.web.cases.services.validation import CheckedRows, cases_still_match, latest_activation
from casebayes.web.core.database import read_frame
from casebayes.web.intake.imports.models import Import, ImportFile
from casebayes.web.intake.imports.reading import ImportOptions
from casebayes.web.intake.imports.report_sheet import CheckedReports

_SET_ASIDE = ("unmatched", "left_out", "spells")


def check_context() -> list[object]:
    """What a check rests on, besides the file, its settings, its cases and their reports."""
    return [__version__, *REPORT_FIELDS, timezone.localdate().isoformat(), latest_activation()]


def pack(sent: Import, checked: CheckedReports, began_in: list[object]) -> ImportFile:
    """The checked rows as an unsaved file. ``began_in`` is the ``check_context`` from before the check."""
    parts = {"matched": checked.duplicates.rows.frame} | {name: getattr(checked, name) for name in _SET_ASIDE}
    rows = pl.concat((part.with_columns(part=pl.lit(name)) for name, part in parts.items()), how="diagonal")
    rows.write_parquet(data := io.BytesIO(), compression_level=1, statistics=False)
    basis = {"circumstances": began_in, "file_columns": checked.file_columns, "watermark": checked.watermark}
    return ImportFile(owner=sent, data=data.getvalue(), basis=basis)


def resume(sent: Import) -> CheckedReports | None:
    """The rows that ``pack`` kept, brought up to date, or ``None`` if the file must be checked afresh."""
    activation, kept = latest_activation(), sent.files.filter(basis__isnull=False).first()
    if not (kept and kept.basis and kept.basis["circumstances"] == check_context()):
        return None
    rows, file_columns, started = (
        pl.read_parquet(bytes(kept.data)),
        kept.basis["file_columns"],
        Watermark.now(),
    )
    if not cases_still_match(sent.user, rows):
        return None
    duplicates = DuplicateCheck(CheckedRows(rows.filter(part="matched").drop("part"), activation))
    arrivals = Watermark(*kept.basis["watermark"]).later_reports().values_list("case").distinct()
    if len(reported_on := read_frame(arrivals, {"case_id": pl.Int64})):
        duplicates = duplicates.rechecked(reported_on["case_id"], file_columns)
    unmatched, left_out, spells = (
        rows.filter(part=name).drop("part", *STATUS_COLUMNS) for name in _SET_ASIDE
    )
    team = ImportOptions(**sent.choices).team_of(sent.user)
    return CheckedReports(sent.user, team, duplicates, unmatched, left_out, spells, file_columns, started)
