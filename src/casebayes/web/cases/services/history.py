"""Reports that a unit knew of long before it imported them.

They count from their own dates. They amend the figure at closure of a case that was brought over closed,
and they are no news, so they raise no review.
"""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from casebayes.web.cases.models import Case, Report, Status
from casebayes.web.cases.services import storage
from casebayes.web.core.database import chunks

MOVING_IN = timedelta(days=30)
"""For this long after a case is brought over, imported reports from before then are its history."""
RECENT = timedelta(days=7)
"""A report from the last days before that is still news, unless the case had closed."""
STILL_NEWS = timedelta(days=90)
"""A report that came after a closure is owed a review, even as history, unless it is older than this."""


def with_dates_known(rows: pl.DataFrame, all_history: bool = False) -> pl.DataFrame:
    """Set ``recorded``: for history, to the file's own or else the row's date; for news, to today."""
    today = timezone.localdate()
    openings = Report.objects.filter(signal="opened", case__created_at__gt=timezone.now() - MOVING_IN)
    backdated = openings.annotate(arrived=TruncDate("case__created_at")).filter(recorded__lt=F("arrived"))
    # An override made here must not hide reports that its author may not have seen.
    overrides = Report.objects.filter(case=OuterRef("case"), signal="override", batch=None, withdrawn=None)
    backdated = backdated.exclude(Exists(overrides))
    pairs = {
        pair
        for some in chunks(rows["case_id"].drop_nulls().unique().to_list())
        for pair in backdated.filter(case__in=some).values_list("case", "arrived", "case__closed_on")
    }
    arrivals = pl.DataFrame(
        list(pairs), {"case_id": pl.Int64, "arrived": pl.Date, "closed": pl.Date}, orient="row"
    )
    known = pl.coalesce("recorded", pl.min_horizontal("date", pl.lit(today)))
    is_history = pl.lit(all_history) | (
        pl.col("date") <= pl.max_horizontal("closed", pl.col("arrived") - RECENT)
    )
    rows = rows.join(arrivals, on="case_id", how="left", maintain_order="left")
    return rows.with_columns(recorded=pl.when(is_history).then(known).otherwise(pl.lit(today))).drop(
        "arrived", "closed"
    )


def note_imported(rows: pl.DataFrame) -> None:
    """As ``storage.note_arrivals``, for stored rows that may be history. Call it inside ``writing()``."""
    today, recorded = timezone.localdate(), pl.col("recorded")
    latest = rows.group_by("case_id").agg(recorded.max(), earliest=recorded.min()).sort("case_id")
    schema: dict[str, type[pl.DataType]] = {"case_id": pl.Int64, "closed_on": pl.Date}
    closings = [
        pair
        for some in chunks(latest["case_id"].to_list())
        for pair in _brought_over_closed(some).values_list("pk", "closed_on")
    ]
    closed = latest.join(pl.DataFrame(closings, schema, orient="row"), on="case_id")
    is_news = (recorded == today) | ((recorded > pl.col("closed_on")) & (recorded > today - STILL_NEWS))
    storage.note_arrivals(latest.join(closed.filter(~is_news), on="case_id", how="anti")["case_id"].to_list())
    reassess_at_closure(closed.filter(pl.col("earliest") <= pl.col("closed_on"))["case_id"].to_list())


def reassess_at_closure(case_ids: Sequence[int]) -> None:
    """Have the figure at closure worked out again, for those of these cases that were brought over closed."""
    for some in chunks(case_ids):
        _brought_over_closed(some).update(
            revision=F("revision") + 1, estimated_on=None, changed_at=timezone.now()
        )


def _brought_over_closed(case_ids: Sequence[int]) -> QuerySet[Case]:
    """A closure that was signed off here has a reason, and keeps the figure that it was signed off on."""
    unsigned = Report.objects.filter(
        case=OuterRef("pk"), signal="closed", date=OuterRef("closed_on"), note="", withdrawn=None
    )
    return Case.objects.filter(Exists(unsigned), pk__in=case_ids, status=Status.CLOSED)
