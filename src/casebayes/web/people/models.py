"""Who and what stands around a case. Of all this, only the reports that a merge carries reach a model."""

from django.db import models
from django.db.models import F, Q

from casebayes.web.accounts.models import User
from casebayes.web.cases.models import Case, Report, Subject
from casebayes.web.cases.models.case import CaseRecord, long_text


class Party(CaseRecord):
    """A person or place that the case bears on. It is no ``Subject``, so it cannot be scored."""

    class Kind(models.TextChoices):
        PERSON = "person", "Person at risk"
        PLACE = "place", "Place at risk"
        VICTIM = "victim", "Victim"
        WITNESS = "witness", "Witness"

    kind = models.CharField(max_length=10, choices=Kind.choices)
    name = models.CharField(max_length=200)
    details = long_text(blank=True)
    ended_on = models.DateField(null=True, blank=True)

    class Meta:
        verbose_name = "person or place"


class KeyDate(CaseRecord):
    class Kind(models.TextChoices):
        HEARING = "hearing"
        RELEASE = "release"
        EVENT = "event"
        ANNIVERSARY = "anniversary"
        OTHER = "other", "Other date"

    kind = models.CharField(max_length=20, choices=Kind.choices)
    date = models.DateField(db_index=True)
    text = models.CharField(max_length=300)
    party = models.ForeignKey(Party, models.SET_NULL, null=True, blank=True, related_name="key_dates")
    cancelled_on = models.DateField(null=True, blank=True)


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
    """``case`` took in ``absorbed``. The rest is what it takes to undo that."""

    absorbed = models.ForeignKey(Case, models.CASCADE, related_name="absorptions")
    reason = long_text()
    was_open = models.BooleanField()
    former_subject = models.ForeignKey(Subject, models.SET_NULL, null=True, blank=True, related_name="+")
    last_report = models.BigIntegerField(default=0)
    """Reports with a higher id came after the merge."""
    moved = models.JSONField(default=dict)
    """Lists of ids, by the kind of record."""

    undone_at = models.DateTimeField(null=True, blank=True)
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    undo_reason = long_text(blank=True)


class CarriedReport(models.Model):
    """A report of the absorbed case, and its copy on the case that was kept."""

    merge = models.ForeignKey(Merge, models.CASCADE, related_name="carried")
    original = models.ForeignKey(Report, models.CASCADE, related_name="carried")
    copy = models.OneToOneField(Report, models.CASCADE, related_name="carried_from")
    displaced = models.OneToOneField(Report, models.CASCADE, null=True, related_name="displaced_by")
    """The kept case's own, less credible, telling of the same report."""
