"""People and places at risk, key dates, links and merges. Only a merge's reports affect a figure."""

from django.db import models
from django.db.models import F, Q

from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.models.case import CaseRecord, long_text
from casebayes.web.core.accounts.models import User


class Party(CaseRecord):
    """A person or place that the case bears on. It is no ``Subject``, so it cannot be scored."""

    class Kind(models.TextChoices):
        PERSON = "person", "Person at risk"
        PLACE = "place", "Place at risk"
        VICTIM = "victim", "Victim"
        WITNESS = "witness", "Witness"

    case = models.ForeignKey(Case, models.CASCADE, related_name="parties")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    name = models.CharField(max_length=200)
    details = long_text(blank=True)
    ended_on = models.DateField(null=True, blank=True)
    brought_by = models.ForeignKey("Merge", models.CASCADE, null=True, blank=True, related_name="parties")

    class Meta:
        verbose_name = "person or place"

    def __str__(self) -> str:
        return self.name


class KeyDate(CaseRecord):
    class Kind(models.TextChoices):
        HEARING = "hearing"
        RELEASE = "release"
        EVENT = "event"
        ANNIVERSARY = "anniversary"
        OTHER = "other", "Other date"

    case = models.ForeignKey(Case, models.CASCADE, related_name="key_dates")
    kind = models.CharField(max_length=20, choices=Kind.choices)
    date = models.DateField(db_index=True)
    text = models.CharField(max_length=300)
    party = models.ForeignKey(Party, models.SET_NULL, null=True, blank=True, related_name="key_dates")
    ended_on = models.DateField(null=True, blank=True)
    brought_by = models.ForeignKey("Merge", models.CASCADE, null=True, blank=True, related_name="key_dates")


class Link(CaseRecord):
    """A tie between two cases, the same from either end. Only those who see both see it."""

    class Kind(models.TextChoices):
        ASSOCIATE = "associate", "Associates"
        FAMILY = "family", "Family"
        PARTNER = "partner", "Partners or ex-partners"
        TARGET = "target", "Same target"
        INCIDENT = "incident", "Same incident"
        PERSON = "person", "May be one person"
        OTHER = "other", "Other link"

    other = models.ForeignKey(Case, models.CASCADE, related_name="links_back")
    kind = models.CharField(max_length=20, choices=Kind.choices)
    reason = long_text()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "other", "kind"], name="one_link_of_a_kind"),
            models.CheckConstraint(condition=Q(case__lt=F("other")), name="link_starts_at_older_case"),
        ]


class Merge(CaseRecord):
    """The merging of ``absorbed`` into ``case``, with what is needed to undo it."""

    absorbed = models.ForeignKey(Case, models.CASCADE, related_name="absorptions")
    reason = long_text()
    was_open = models.BooleanField()
    last_report = models.BigIntegerField(default=0)
    """Reports with a higher id came after the merge."""
    duplicates = models.JSONField(default=list)
    """Pairs of ids: a report that was not carried, and the kept case's own telling of it."""
    brought = models.JSONField(default=dict)
    """The names, date of birth, actions, escalations, links and files that the kept case was given."""

    undone_at = models.DateTimeField(null=True, blank=True)
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    undo_reason = long_text(blank=True)


class CarriedReport(models.Model):
    """A report and its copy on the other case: carried in by a merge, or back by its undoing."""

    merge = models.ForeignKey(Merge, models.CASCADE, related_name="carried")
    original = models.ForeignKey(Report, models.CASCADE, related_name="carried")
    copy = models.OneToOneField(Report, models.CASCADE, related_name="carried_from")
    displaced = models.OneToOneField(Report, models.CASCADE, null=True, related_name="displaced_by")
    """The kept case's own version of the report, which the copy replaces."""
