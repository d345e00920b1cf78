"""The writes that single reports, posted batches and imports share. Call them inside ``writing()``."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from casebayes.web.cases.models import REPORT_FIELDS, Batch, Case, Report, Review, Status
from casebayes.web.cases.services.estimates import invalidate
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, insert_frame

DAYS_TO_REVIEW_A_CLOSED_CASE = 3


def stored_values(rows: pl.DataFrame) -> pl.DataFrame:
    """Checked rows as the values of ``Report``'s columns, where blank text is empty rather than null."""
    return rows.select("case_id", *REPORT_FIELDS).with_columns(pl.col(pl.String).fill_null(""))


def insert(user: User, rows: pl.DataFrame, batch: Batch | None = None) -> None:
    values = stored_values(rows).with_columns(
        author_id=pl.lit(user.pk),
        batch_id=pl.lit(batch and batch.pk),
        created_at=pl.lit(str(connection.ops.adapt_datetimefield_value(timezone.now()))),
        withdrawal_reason=pl.lit(""),
    )
    insert_frame(Report, values)


def note_arrivals(case_ids: Sequence[int]) -> None:
    """Mark the estimates of cases with new rows out of date, and raise a review on each closed one."""
    due_on = timezone.localdate() + timedelta(days=DAYS_TO_REVIEW_A_CLOSED_CASE)
    cause = Review.Cause.REPORT_ON_CLOSED
    already_owed = Review.objects.filter(cause=cause, done_at=None).values("case")
    for some in chunks(case_ids):
        cases = Case.objects.filter(pk__in=some)
        note_change(cases)
        closed = cases.filter(status=Status.CLOSED).exclude(pk__in=already_owed).values_list("pk", flat=True)
        Review.objects.bulk_create(Review(case_id=pk, cause=cause, due_on=due_on) for pk in closed)


def note_change(cases: QuerySet[Case]) -> None:
    """Mark cases as changed, and the open ones' estimates as out of date."""
    now = timezone.now()
    invalidate(cases, changed_at=now)
    cases.filter(status=Status.CLOSED).update(changed_at=now)
