from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from casebayes.web.cases.models.case import Case, long_text
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class Handling(models.TextChoices):
    SHAREABLE = "P", "P: may be shared"
    CONDITIONS = "C", "C: shared only on conditions"


class Nature(models.TextChoices):
    FACT = "fact"
    OPINION = "opinion"


class Batch(models.Model):
    """An import. Its rows are stored a few at a time, unseen, and all appear when it is published."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    """Of the file. Its name is not kept, since that can name a person."""
    rows = models.PositiveIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True, db_index=True)
    abandoned = models.BooleanField(default=False)


class PublishedReports(models.Manager["Report"]):
    def get_queryset(self) -> models.QuerySet["Report"]:
        # As SQL, because Django would write the subquery out afresh for every read of a report.
        staged = RawSQL("SELECT id FROM cases_batch WHERE published_at IS NULL", [])
        return super().get_queryset().exclude(batch__in=staged)


class Report(WrittenOnce):
    """One row of a case's evidence: a signal, or an opening, watch, incident, override or the like.

    Only the withdrawal is ever filled in later. A correction withdraws one row and adds another.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="reports")
    date = models.DateField()
    signal = models.CharField(max_length=200)
    value = models.CharField(max_length=1000, blank=True)
    grade = models.CharField(max_length=40, blank=True)
    credibility = models.FloatField(null=True, blank=True)
    origin = models.CharField(max_length=200, blank=True)
    coverage = models.FloatField(null=True, blank=True)
    recorded = models.DateField(default=timezone.localdate)

    handling = models.CharField(max_length=1, choices=Handling.choices, default=Handling.CONDITIONS)
    nature = models.CharField(max_length=10, choices=Nature.choices, blank=True)
    note = long_text(blank=True)
    key = models.CharField(max_length=200, blank=True)
    """The sender's own name for the row. A case takes each key once."""

    # Every index slows a large import, so these links have only the partial ones below.
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    batch = models.ForeignKey(
        Batch, models.DO_NOTHING, null=True, blank=True, related_name="+", db_index=False
    )
    corrects = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="corrections", db_index=False
    )

    withdrawn = models.DateField(null=True, blank=True)
    withdrawn_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    withdrawal_reason = long_text(blank=True)

    objects = PublishedReports()
    with_staged = models.Manager["Report"]()

    class Meta:
        indexes = [
            models.Index(fields=["batch"], condition=Q(batch__isnull=False), name="report_by_batch"),
            models.Index(fields=["case"], condition=Q(signal="override"), name="overrides_by_case"),
            models.Index(fields=["id"], condition=Q(withdrawn__isnull=False), name="reports_withdrawn"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["corrects"], condition=Q(corrects__isnull=False), name="one_correction_per_report"
            )
        ]
