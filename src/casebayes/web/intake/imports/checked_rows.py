"""A checked file of reports, kept from its preview so that confirming it need not check every row again."""

import io
from importlib.metadata import version

import polars as pl
from django.utils import timezone

from casebayes.web.cases.services import storage
from casebayes.web.cases.services.batches import Mark
from casebayes.web.cases.services.duplicates import MARKS, Sifted
from casebayes.web.cases.services.validation import CheckedRows, cases_named, latest_activation
from casebayes.web.core.database import read_frame
from casebayes.web.intake.imports.models import Import, ImportFile
from casebayes.web.intake.imports.reading import Choices
from casebayes.web.intake.imports.report_sheet import CheckedReports

_SET_ASIDE = ("unmatched", "left_out", "spells")


def circumstances() -> list[object]:
    """What a check rests on, besides the file, its settings, its cases and their reports."""
    return [version("casebayes"), timezone.localdate().isoformat(), latest_activation()]


def packed(sent: Import, checked: CheckedReports, began_in: list[object]) -> ImportFile:
    """It is not yet saved. ``began_in`` is the ``circumstances`` from before the check."""
    parts = {"matched": checked.sifted.rows.frame} | {name: getattr(checked, name) for name in _SET_ASIDE}
    rows = pl.concat((part.with_columns(part=pl.lit(name)) for name, part in parts.items()), how="diagonal")
    rows.write_parquet(data := io.BytesIO(), compression_level=1, statistics=False)
    basis = {"circumstances": began_in, "headed": checked.headed, "sifted_at": checked.sifted_at}
    return ImportFile(owner=sent, data=data.getvalue(), basis=basis)


def resumed(sent: Import) -> CheckedReports | None:
    """What a whole check would give now, or ``None`` if too much has changed to tell without one."""
    activation, kept = latest_activation(), sent.files.filter(basis__isnull=False).first()
    if not (kept and kept.basis and kept.basis["circumstances"] == circumstances()):
        return None
    rows, headed, started = pl.read_parquet(bytes(kept.data)), kept.basis["headed"], Mark.now()
    then = rows.select("case", "case_id", "model_id").unique("case").sort("case")
    if not then.drop_nulls().equals(cases_named(sent.user, then["case"]).sort("case")):
        return None
    sifted = Sifted(CheckedRows(rows.filter(part="matched").drop("part"), activation))
    arrivals = Mark(*kept.basis["sifted_at"]).later_reports().values_list("case").distinct()
    if len(reported_on := read_frame(arrivals, {"case_id": pl.Int64})):
        storage.require_true_repeats(sifted.rows.frame.join(reported_on, on="case_id", how="semi"))
        sifted = sifted.again(reported_on["case_id"], headed)
    unmatched, left_out, spells = (rows.filter(part=name).drop("part", *MARKS) for name in _SET_ASIDE)
    team = Choices(**sent.choices).team_of(sent.user)
    return CheckedReports(sent.user, team, sifted, unmatched, left_out, spells, headed, started)
