"""The stored reports that new rows might repeat. A case also answers for the cases merged into it."""

from collections.abc import Sequence

import polars as pl
from django.db.models import Q, QuerySet

from casebayes.web.cases.models import REPORT_FIELDS, Batch, Case, Report
from casebayes.web.cases.services.frames import read_fields
from casebayes.web.core.database import chunks, read_frame

_CASES_AT_ONCE = 500


def _held() -> QuerySet[Report]:
    """Withdrawn reports too, so that resending cannot revive one; but not those of an undone import."""
    undone = list(Batch.objects.exclude(undoes=None).values_list("pk", flat=True))
    return Report.objects.exclude(batch__in=undone) if undone else Report.objects.all()


def with_keys_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The reports that have these rows' keys, and their corrections under the same keys."""
    keyed, names = rows.select("case_id", "key").drop_nulls(), list(REPORT_FIELDS)
    owners = _owners(keyed["case_id"])
    keys = [keys_of(_held().filter(case__in=some)) for some in chunks(list(owners))]
    taken = pl.concat([keyed.clear(), *keys]).with_columns(owner=pl.col("case_id").replace(owners))
    hit = taken.join(keyed, left_on=["owner", "key"], right_on=["case_id", "key"], how="semi")
    parts = [read_fields(Report.objects.none(), names)]
    for some in chunks(hit["case_id"].unique().sort().to_list(), _CASES_AT_ONCE):
        reports = _held().filter(case__in=some)
        parts.append(read_fields(reports.exclude(key="", corrects=None), names))
        if corrections := reports.exclude(corrects=None).order_by("pk").values_list("pk", "corrects"):
            key_of = dict(parts[-1].select("sequence", "key").iter_rows())
            for pk, corrected in corrections:
                key_of[pk] = key_of.get(corrected)
            inherited = pl.col("sequence").replace_strict(key_of, return_dtype=pl.String)
            parts[-1] = parts[-1].with_columns(key=inherited)
    return pl.concat(parts).with_columns(pl.col("case_id").replace(owners)).drop("sequence")


def on_dates_of(rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """These fields of the cases' reports, over the span of these rows' dates.

    A merged case is listed twice: as it stands (``listing`` 0), and as the reports that were first
    entered on it and on the cases that it took in (``listing`` 1). So a merge's copy never counts twice.
    """
    parts = [read_fields(Report.objects.none(), names).with_columns(listing=0)]
    for _, some in rows.select("case_id", "date").group_by(part=pl.col("case_id") // _CASES_AT_ONCE):
        reports = _held().filter(date__range=(some["date"].min(), some["date"].max()))
        owners = _owners(some["case_id"])
        own = read_fields(reports.filter(case__in=set(owners.values())), names)
        parts.append(own.with_columns(listing=0))
        if merged := {kept for pk, kept in owners.items() if pk != kept}:
            entered = reports.filter(Q(case__in=merged) | Q(case__merged_into__in=merged), carried_from=None)
            parts.append(
                read_fields(entered, names).with_columns(pl.col("case_id").replace(owners), listing=1)
            )
    return pl.concat(parts)


def keys_of(reports: QuerySet[Report]) -> pl.DataFrame:
    pairs = reports.exclude(key="").values_list("case", "key")
    return read_frame(pairs, {"case_id": pl.Int64, "key": pl.String})


def _owners(case_ids: pl.Series) -> dict[int, int]:
    """These cases and those merged into them, each with the id of the case that carries on."""
    owners = {pk: pk for pk in case_ids.unique().sort()}
    for some in chunks(list(owners)):
        owners.update(Case.objects.filter(merged_into__in=some).values_list("pk", "merged_into"))
    return owners
