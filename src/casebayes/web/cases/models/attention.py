"""Reasons for attention, the team's level of concern, and shadow mode."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from casebayes.web.cases.models.case import Case, CaseRecord, Concern, long_text
from casebayes.web.cases.models.estimate import Estimate
from casebayes.web.cases.models.report import Report
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class ReasonKind(models.TextChoices):
    """Why a case needs attention, most urgent first. Every list follows this order."""

    ESCALATION = "escalation", "Unanswered escalation"
    RED_FLAG = "red_flag", "Red flag"
    REPORTS_WAITING = "reports_waiting", "Reports waiting"
    KEY_DATE = "key_date", "Key date"
    RESTRAINT_IN_DOUBT = "restraint_in_doubt", "Restraint in doubt"
    RESTRAINT_UNCHECKED = "restraint_unchecked", "Check that they are held"
    REPORT_ON_CLOSED = "report_on_closed", "Report on a closed case"
    OVERRIDE = "override", "Override in doubt"
    SAFETY_PLAN = "safety_plan", "Safety plan to review"
    REVIEW_OVERDUE = "review_overdue", "Review overdue"
    ACTION_OVERDUE = "action_overdue", "Action overdue"
    ACTION_STRANDED = "action_stranded", "Action with nobody"
    SHARP_RISE = "sharp_rise", "Sharp rise"
    IMMINENT = "imminent", "Imminent concern"
    NO_RESULT = "no_result", "No result"
    LAPSED_WATCH = "lapsed_watch", "Lapsed watch"
    ESCALATION_ANSWERED = "escalation_answered", "Escalation answered"
    CLOSURE_REFUSED = "closure_refused", "Closure refused"
    HANDOVER = "handover", "Handed over"
    PARTNER_TO_TELL = "partner_to_tell", "Partner to tell"
    CLOSURE_PROPOSED = "closure_proposed", "Closure proposed"
    REVIEW_DUE = "review_due", "Review due"
    ACTION_DUE = "action_due", "Action due"
    RETENTION = "retention", "Retention due"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {kind: rank for rank, kind in enumerate(ReasonKind)}


class ReasonRecord(models.Model):
    """A reason that an event raised, and how it was dealt with. Read reasons through ``cases.attention``."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="reason_records", db_index=False)
    kind = models.CharField(max_length=30, choices=ReasonKind.choices)
    identity = models.CharField(max_length=100)
    """Tells it from the case's others of its kind, so that nothing is raised twice."""
    words = long_text(blank=True)
    since = models.DateField(default=timezone.localdate)
    report = models.ForeignKey(Report, models.CASCADE, null=True, blank=True, related_name="+")
    """The report that it is about. Withdrawing that deals with it."""
    addressee = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    """The one person who is shown it, if it is news for them alone."""

    dealt_at = models.DateTimeField(null=True, blank=True)
    dealt_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    outcome = long_text(blank=True)

    class Meta:
        verbose_name = "reason for attention"
        indexes = [
            models.Index(fields=["kind", "case"], condition=Q(dealt_at=None), name="reasons_waiting"),
            models.Index(
                fields=["kind", "addressee"],
                condition=Q(dealt_at=None, addressee__isnull=False),
                name="reasons_addressed",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["case", "kind", "identity"], name="reason_raised_once")
        ]


class ConcernRating(CaseRecord, WrittenOnce):
    """A level of concern as someone set it, beside the estimate of the day. The newest is in force."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="ratings")
    level = models.PositiveSmallIntegerField(choices=Concern.choices)
    reason = long_text()
    estimate = models.ForeignKey(Estimate, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name = "level of concern"


class ShadowPeriod(models.Model):
    """A time for which the model's figures are hidden from caseworkers. At most one has no end."""

    started_at = models.DateTimeField(default=timezone.now)
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    ended_at = models.DateTimeField(null=True, blank=True)
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
