"""Reports, and the one declaration of their fields."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Final

import polars as pl
from django.db import models
from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from casebayes.tables import Column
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
    """Of the file, in batches stored by earlier releases. Nothing writes or reads it now."""
    rows = models.PositiveIntegerField(default=0)
    touched_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True, db_index=True)
    abandoned = models.BooleanField(default=False)
    undoes = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    """If set, this batch holds the rows that were withdrawn when that one was undone."""


class PublishedReports(models.Manager["Report"]):
    def get_queryset(self) -> models.QuerySet["Report"]:
        # As SQL, because Django would write the subquery out afresh for every read of a report.
        staged = RawSQL("SELECT id FROM cases_batch WHERE published_at IS NULL", [])
        return super().get_queryset().exclude(batch__in=staged)


class Report(WrittenOnce):
    """One row of a case's evidence: a signal, or an opening, watch, incident, override or the like.

    Only the withdrawal is ever filled in later. A correction withdraws one row and adds another.
    A field that senders supply also has a line in ``REPORT_FIELDS``, below.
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
            # SQLite uses it for a query of one of these signals, which it would not if they were a list.
            models.Index(
                fields=["signal", "case"],
                condition=Q(signal="opened") | Q(signal="closed") | Q(signal="incident"),
                name="spells_and_incidents",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["corrects"], condition=Q(corrects__isnull=False), name="one_correction_per_report"
            )
        ]


class FieldRole(Enum):
    """What a report's field has to do with telling one report from another."""

    EVENT = auto()
    """What happened. Reports that agree on these alone are lookalikes."""
    DETAIL = auto()
    """This telling of it. Reports that agree on these too are the same."""
    MARKING = auto()
    """How the report is treated. It can differ between two sendings of the same report."""
    BOOKKEEPING = auto()


@dataclass(frozen=True)
class ReportField:
    """A field of ``Report`` that senders supply. Its type, length and choices are the model field's."""

    name: str
    role: FieldRole
    description: str | None = None
    """For the API's reference."""
    aliases: tuple[str, ...] = ()
    """Other headings for it in a file, unless the library reads the column and so has its own."""

    @property
    def model_field(self) -> "models.Field[Any, Any]":
        field = Report._meta.get_field(self.name)
        assert isinstance(field, models.Field)
        return field

    @property
    def dtype(self) -> type[pl.DataType]:
        types: dict[str, type[pl.DataType]] = {"DateField": pl.Date, "FloatField": pl.Float64}
        return types.get(self.model_field.get_internal_type(), pl.String)

    @property
    def stored_dtype(self) -> type[pl.DataType]:
        """Its type as it comes from the database or from JSON, where dates are text."""
        return pl.String if self.dtype == pl.Date else self.dtype

    @property
    def column(self) -> Column:
        """As an optional column of an imported file."""
        if self.dtype == pl.String:
            return Column(self.name, "text", required=False, aliases=self.aliases)
        kind: Final = "date" if self.dtype == pl.Date else "number"
        return Column(self.name, kind, required=False, aliases=self.aliases)


REPORT_FIELDS = {
    field.name: field
    for field in (
        ReportField("date", FieldRole.EVENT, "When it happened."),
        ReportField("signal", FieldRole.EVENT, "Its name or label in the case's model."),
        ReportField("value", FieldRole.EVENT),
        ReportField("grade", FieldRole.DETAIL),
        ReportField("credibility", FieldRole.DETAIL),
        ReportField("origin", FieldRole.DETAIL, "The same for all tellings of one story."),
        ReportField("coverage", FieldRole.DETAIL),
        ReportField(
            "handling", FieldRole.MARKING, "P may be shared; C only on conditions.", ("handling code",)
        ),
        ReportField("nature", FieldRole.MARKING, aliases=("fact or opinion",)),
        ReportField("note", FieldRole.DETAIL, aliases=("notes",)),
        ReportField("key", FieldRole.BOOKKEEPING, "Your own id for the report. A case takes each key once."),
        ReportField("recorded", FieldRole.BOOKKEEPING),
        ReportField("withdrawn", FieldRole.MARKING),
    )
}
"""Imports, the API, exports, corrections, merges and the rule for duplicates all follow this table."""


def field_names(*roles: FieldRole) -> list[str]:
    return [name for name, field in REPORT_FIELDS.items() if field.role in roles]


CONTENT_FIELDS = [
    name for name in field_names(FieldRole.EVENT, FieldRole.DETAIL, FieldRole.MARKING) if name != "withdrawn"
]
"""What a report says: the fields that a correction may change, and that a copy keeps."""
