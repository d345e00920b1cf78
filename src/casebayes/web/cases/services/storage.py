"""The writes that single reports, posted batches and imports share. Call them inside ``writing()``."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import quote
from casebayes.tables import RowFaults
from casebayes.web.cases.models import Batch, Case, Report, Review, Status
from casebayes.web.cases.services.estimates import invalidate
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, insert_frame, read_frame

DAYS_TO_REVIEW_A_CLOSED_CASE = 3

TEXT_FIELDS = ("signal", "value", "grade", "origin", "handling", "nature", "note", "key")
OTHER_FIELDS = ("case_id", "date", "credibility", "coverage", "recorded", "withdrawn")
_KEYED = {"case_id": pl.Int64} | dict.fromkeys(("key", "date", "signal", "value"), pl.String)


def insert(user: User, rows: pl.DataFrame, batch: Batch | None = None) -> None:
    values = rows.select(
        pl.col(*TEXT_FIELDS).fill_null(""),
        *OTHER_FIELDS,
        author_id=pl.lit(user.pk),
        batch_id=pl.lit(batch and batch.pk),
        created_at=pl.lit(str(connection.ops.adapt_datetimefield_value(timezone.now()))),
        withdrawal_reason=pl.lit(""),
    )
    insert_frame(Report, values)


def without_known_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out each row whose key its case already has, or an earlier row has taken."""
    case_ids = rows.drop_nulls("key")["case_id"].unique().sort().to_list()
    if not case_ids:
        return rows
    held = pl.concat(keys_of(Report.objects.filter(case__in=some)) for some in chunks(case_ids))
    firsts = rows.filter(pl.col("key").is_null() | pl.struct("case_id", "key").is_first_distinct())
    return firsts.join(held, on=["case_id", "key"], how="anti", maintain_order="left")


def require_true_repeats(rows: pl.DataFrame) -> None:
    """Refuse a row whose key already names a different report, which leaving it out would lose unseen."""
    names = list(_KEYED)
    keyed = rows.drop_nulls("key").with_columns(pl.col(names[1:]).cast(pl.String).fill_null(""))
    held = [
        read_frame(Report.objects.filter(case__in=some).exclude(key="").values_list(*names), _KEYED)
        for some in chunks(keyed["case_id"].unique().sort().to_list())
    ]
    firsts = pl.concat([*held, keyed.select(names)])
    faults = RowFaults()
    faults.add(
        keyed.join(firsts.unique(["case_id", "key"], keep="first"), on=names, how="anti"),
        lambda row: f"{quote(row['key'])} already names a report with another date, signal or value",
        "key",
    )
    faults.raise_any("Nothing was saved:")


def keys_of(reports: QuerySet[Report]) -> pl.DataFrame:
    pairs = reports.exclude(key="").values_list("case", "key")
    return read_frame(pairs, {"case_id": pl.Int64, "key": pl.String})


def note_arrivals(case_ids: Sequence[int]) -> None:
    """What follows from new rows: estimates lapse, and each closed case is owed a review."""
    due_on = timezone.localdate() + timedelta(days=DAYS_TO_REVIEW_A_CLOSED_CASE)
    cause = Review.Cause.REPORT_ON_CLOSED
    already_owed = Review.objects.filter(cause=cause, done_at=None).values("case")
    for some in chunks(case_ids):
        cases = Case.objects.filter(pk__in=some)
        note_change(cases)
        closed = cases.filter(status=Status.CLOSED).exclude(pk__in=already_owed).values_list("pk", flat=True)
        Review.objects.bulk_create(Review(case_id=pk, cause=cause, due_on=due_on) for pk in closed)


def note_change(cases: QuerySet[Case]) -> None:
    now = timezone.now()
    invalidate(cases, changed_at=now)
    cases.filter(status=Status.CLOSED).update(changed_at=now)
