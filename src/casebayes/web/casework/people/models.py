"""People and places at risk, their safety plans, key dates, links and merges."""

from django.db import models
from django.db.models import F, Q

from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.models.case import CaseRecord, long_text
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class Party(CaseRecord):
    """A person or place that the case bears on. It is no ``Subject``, so it cannot be scored."""

    class Kind(models.TextChoices):
        PERSON = "person", "Person at risk"
        PLACE = "place", "Place at risk"
        VICTIM = "victim", "Victim"
        WITNESS = "witness", "Witness"
        ASSOCIATE = "associate", "Associate"

    PEOPLE_AT_RISK = (Kind.PERSON, Kind.VICTIM)
    AT_RISK = (*PEOPLE_AT_RISK, Kind.PLACE)

    case = models.ForeignKey(Case, models.CASCADE, related_name="parties")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    name = models.CharField(max_length=200)
    details = long_text(blank=True)
    ended_on = models.DateField(null=True, blank=True)
    brought_by = models.ForeignKey("Merge", models.CASCADE, null=True, blank=True, related_name="parties")
    safety_plan = models.ForeignKey("SafetyPlan", models.SET_NULL, null=True, blank=True, related_name="+")
    """The newest of its ``safety_plans``."""

    class Meta:
        verbose_name = "person or place"

    def __str__(self) -> str:
        return self.name


class SafetyPlan(CaseRecord, WrittenOnce):
    """What keeps one person or place safe. A review writes a new one. Only its owner is ever changed."""

    class Warned(models.TextChoices):
        YES = "yes", "Warned"
        NOT_YET = "not_yet", "Not yet warned"
        NO = "no", "Decided not to warn"

    case = models.ForeignKey(Case, models.CASCADE, related_name="safety_plans")
    party = models.ForeignKey(Party, models.CASCADE, related_name="safety_plans")
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    measures = long_text()
    fears = long_text(blank=True)
    warned = models.CharField(max_length=10, choices=Warned.choices)
    warned_on = models.DateField(null=True, blank=True)
    warning_note = long_text(blank=True)
    safe_contact = long_text(blank=True)
    concern = models.PositiveSmallIntegerField(default=0)
    """The case's level of concern when it was written, or 0 if none was set."""
    covers_until = models.DateField()
    """The last day whose hearings and releases were near enough for its writer to allow for."""
    brought_by = models.ForeignKey(
        "Merge", models.CASCADE, null=True, blank=True, related_name="safety_plans"
    )


class KeyDate(CaseRecord):
    class Kind(models.TextChoices):
        HEARING = "hearing"
        RELEASE = "release"
        EVENT = "event"
        ANNIVERSARY = "anniversary"
        CHECK = "check", "Check that they are still held"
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
