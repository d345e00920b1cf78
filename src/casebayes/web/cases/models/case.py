"""Cases, their subjects, and the base class of what users write on a case."""

import unicodedata
from typing import Any

from django.core.validators import MaxLengthValidator
from django.db import models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.evidence.reading import fold_reference
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.database import LONGEST_TEXT

MERGED_CASES = "SELECT id FROM cases_case WHERE merged_into_id > 0"
ON_UNMERGED_CASE = ~models.Q(case__in=RawSQL(MERGED_CASES, []))
"""A filter for records. Given ``case__merged_into=None``, SQLite would start from every unmerged case."""


def fold_name(name: str) -> str:
    """A name without its letter case, accents or extra spaces, for searching."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


def reference_key(reference: str) -> str:
    """What makes two references the same. It is the library's rule, so that every export can be read."""
    return fold_reference(reference.strip())


def long_text(*, blank: bool = False) -> "models.TextField[str, str]":
    return models.TextField(
        max_length=LONGEST_TEXT, blank=blank, validators=[MaxLengthValidator(LONGEST_TEXT)]
    )


class Named(models.Model):
    name = models.CharField(max_length=200)
    folded_name = models.TextField(editable=False, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.folded_name = fold_name(self.name)
        super().save(*args, **kwargs)


class Subject(Named):
    """The person whom a case is about. Nothing here is ever given to a model."""

    date_of_birth = models.DateField(null=True, blank=True, db_index=True)


class Alias(Named):
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="aliases")


class Label(Named):
    """One of the unit's own case types or tags. No model is ever given one."""

    class Kind(models.TextChoices):
        TYPE = "case_type", "Case type"
        TAG = "tag", "Tag"

    LONGEST_NAME = 60

    name = models.CharField(max_length=LONGEST_NAME)
    kind = models.CharField(max_length=10, choices=Kind.choices)
    retired = models.BooleanField(default=False)

    class Meta:
        verbose_name = "case type or tag"
        ordering = ["folded_name"]
        constraints = [models.UniqueConstraint(fields=["kind", "folded_name"], name="one_label_of_a_name")]


class Status(models.TextChoices):
    OPEN = "open"
    CLOSED = "closed"


class Concern(models.IntegerChoices):
    """The team's own judgement of a case."""

    LOW = 1
    MODERATE = 2
    HIGH = 3
    IMMINENT = 4


class Case(models.Model):
    """Change a case through the services: a plain ``save()`` would overwrite a colleague's work."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="cases")
    reference = models.CharField(max_length=60)
    reference_key = models.TextField(unique=True, editable=False, blank=True)
    model = models.ForeignKey(CaseModel, models.PROTECT, related_name="cases")
    lawful_basis = models.CharField(max_length=300)
    basis_fact = long_text()
    area = models.CharField(max_length=100, blank=True)
    route = models.CharField("referral route", max_length=100, blank=True)
    case_type = models.ForeignKey(Label, models.PROTECT, null=True, blank=True, related_name="+")
    tags = models.ManyToManyField(Label, related_name="tagged_cases", blank=True)

    team = models.ForeignKey(Team, models.PROTECT, related_name="cases")
    owner = models.ForeignKey(User, models.PROTECT, related_name="owned_cases")
    restricted = models.BooleanField(default=False)
    readers = models.ManyToManyField(User, related_name="named_cases", blank=True)

    status = models.CharField(max_length=10, choices=Status.choices, default=Status.OPEN)
    opened_on = models.DateField(default=timezone.localdate)
    closed_on = models.DateField(null=True, blank=True)
    review_on = models.DateField(null=True, blank=True)
    # Copied from the latest ``ConcernRating``.
    concern = models.PositiveSmallIntegerField(choices=Concern.choices, null=True, blank=True)
    concern_on = models.DateField(null=True, blank=True)
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="absorbed")
    """The case that carries on for this one, which is closed. Reports sent here go there."""
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    edits = models.PositiveIntegerField(default=0)
    """Counts edits of the details. A form sends back the count it saw, which exposes a conflict."""

    revision = models.PositiveIntegerField(default=0)
    """Counts changes to what the figure rests on: the rows and the model version."""
    estimate = models.ForeignKey("Estimate", models.DO_NOTHING, null=True, blank=True, related_name="+")
    estimated_on = models.DateField(null=True, blank=True)
    """The day for which the estimate was last found right; empty once the revision has moved on."""
    # Copied from the estimate, so that a caseload sorts and filters without a join.
    risk = models.FloatField(null=True, blank=True)
    risk_at_large = models.FloatField(null=True, blank=True)
    flag_kinds = models.TextField(blank=True)
    last_recorded = models.DateField(null=True, blank=True)
    """When a row other than an opening or closing was last recorded. It is set with ``estimated_on``."""

    class Meta:
        indexes = [
            models.Index(fields=["status", "risk"]),
            models.Index(fields=["status", "estimated_on"]),
            models.Index(fields=["status", "review_on"]),
            models.Index(fields=["status", "concern"]),
            models.Index(fields=["changed_at"]),
            models.Index(fields=["flag_kinds"]),
            models.Index(fields=["id"], condition=models.Q(risk_at_large__isnull=False), name="cases_held"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(lawful_basis="") & ~models.Q(basis_fact=""), name="case_has_lawful_basis"
            )
        ]

    def __str__(self) -> str:
        return self.reference

    @property
    def is_closed(self) -> bool:
        return self.status == Status.CLOSED

    def with_absorbed(self) -> "models.QuerySet[Case]":
        """This case, and those that have been merged into it."""
        return Case.objects.filter(models.Q(pk=self.pk) | models.Q(merged_into=self))

    def require_unmerged(self) -> None:
        if self.merged_into_id:
            raise InputError("This case has been merged into another. Work on that one, or undo the merge.")


class CaseRecord(models.Model):
    """Something that a user wrote on a case."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="%(class)ss")
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
