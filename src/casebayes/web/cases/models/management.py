"""What people write and decide about a case. None of it moves a figure."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from casebayes.web.cases.models.case import Case, CaseRecord, long_text
from casebayes.web.cases.models.estimate import Estimate
from casebayes.web.cases.models.report import Handling, Nature, Report
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class Note(CaseRecord, WrittenOnce):
    """Something worth keeping that fits no signal."""

    date = models.DateField(default=timezone.localdate)
    text = long_text()
    handling = models.CharField(max_length=1, choices=Handling.choices, default=Handling.CONDITIONS)
    nature = models.CharField(max_length=10, choices=Nature.choices, blank=True)


class Summary(CaseRecord, WrittenOnce):
    """What has happened, in the analyst's own words. The newest stands."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="summaries")
    text = long_text()


class Decision(CaseRecord, WrittenOnce):
    """What was decided and why, beside the estimate that was on show."""

    summary = models.CharField(max_length=300)
    reason = long_text()
    estimate = models.ForeignKey(Estimate, models.CASCADE, null=True, blank=True, related_name="+")
    option = models.CharField(max_length=100, blank=True)
    advised_option = models.CharField(max_length=100, blank=True)


class Dissent(CaseRecord, WrittenOnce):
    """Disagreement with a decision or, where none is named, with the assessment."""

    decision = models.ForeignKey(Decision, models.CASCADE, null=True, blank=True, related_name="dissents")
    text = long_text()
    by = models.CharField(max_length=150, blank=True)
    """Whoever disagreed, where the author only wrote it down."""


class Plan(CaseRecord, WrittenOnce):
    """A management plan. The newest is in force."""

    text = long_text()
    review_on = models.DateField()


class Action(CaseRecord):
    plan = models.ForeignKey(Plan, models.CASCADE, null=True, blank=True, related_name="actions")
    text = models.CharField(max_length=500)
    assignee = models.ForeignKey(User, models.PROTECT, related_name="actions")
    partner = models.CharField(max_length=200, blank=True)
    """Whoever outside the unit is to do it. The assignee then sees that it is done."""
    due_on = models.DateField()
    done_at = models.DateTimeField(null=True, blank=True)
    done_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    outcome = long_text(blank=True)

    class Meta:
        indexes = [models.Index(fields=["due_on"], condition=Q(done_at=None), name="actions_outstanding")]


class Review(models.Model):
    """A look at a case that is owed, or was taken. The next routine one is ``Case.review_on``."""

    class Cause(models.TextChoices):
        ROUTINE = "routine", "Routine review"
        REPORT_ON_CLOSED = "report_on_closed", "New report on a closed case"
        RETENTION = "retention", "Retention falls due"

    case = models.ForeignKey(Case, models.CASCADE, related_name="reviews")
    cause = models.CharField(max_length=30, choices=Cause.choices)
    raised_at = models.DateTimeField(default=timezone.now)
    due_on = models.DateField()
    done_at = models.DateTimeField(null=True, blank=True)
    done_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    outcome = long_text(blank=True)

    class Meta:
        indexes = [models.Index(fields=["due_on"], condition=Q(done_at=None), name="reviews_outstanding")]


class Edit(CaseRecord, WrittenOnce):
    """A change to a case's details, with what each changed one said ``before``."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="edit_history")
    before = models.JSONField()


class Disclosure(CaseRecord, WrittenOnce):
    """A brief given to a partner, with the reports that it rested on. The audit log holds its id."""

    recipient = models.CharField(max_length=300)
    purpose = long_text(blank=True)
    summary = long_text(blank=True)
    request = long_text(blank=True)
    with_people = models.BooleanField(default=False)
    with_figure = models.BooleanField(default=True)
    with_sources = models.BooleanField(default=False)
    with_notes = models.BooleanField(default=False)
    with_conditions = models.BooleanField(default=False)
    estimate = models.ForeignKey(Estimate, models.CASCADE, null=True, blank=True, related_name="+")
    reports = models.ManyToManyField(Report, related_name="disclosures", blank=True)
