from django.db import models
from django.utils import timezone

from casebayes.web.cases.models import Case
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.models import Referral


class AlertKind(models.TextChoices):
    """Most urgent first. The label is all that a message says of a matter."""

    URGENT_REFERRAL = "urgent_referral", "An urgent referral is waiting"
    ESCALATION = "escalation", "An escalation needs an answer"
    RED_FLAG = "red_flag", "A red flag needs review"
    KEY_DATE = "key_date", "A release or other key date is near"
    ESCALATION_ANSWERED = "escalation_answered", "An escalation has been answered"
    HANDOVER = "handover", "A case has been handed to you"
    DIGEST = "digest", "Your daily digest"
    TEST = "test", "A test message"


class Failure(models.TextChoices):
    NO_ANSWER = "no_answer", "The mail server could not be reached, or did not answer in time"
    INSECURE = "insecure", "The connection to the mail server could not be secured"
    SIGN_IN = "sign_in", "The mail server refused the user name or password"
    ADDRESS = "address", "The mail server refused the address"
    MESSAGE = "message", "The mail server refused the message"


class Alert(models.Model):
    """That one person is to be told of one matter. It is kept for as long as the matter waits."""

    recipient = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=30, choices=AlertKind.choices)
    identity = models.CharField(max_length=130, null=True)
    """Tells the matter from others of its kind. It is null on a failure whose matter has gone."""
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="+")
    referral = models.ForeignKey(Referral, models.CASCADE, null=True, blank=True, related_name="+")
    is_repeat = models.BooleanField(default=False)
    """Others were told first, and nobody has answered."""
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now)
    """When to try next. Empty once it is sent, or no longer needed."""
    sent_at = models.DateTimeField(null=True, blank=True)
    failures = models.PositiveIntegerField(default=0)
    failed_at = models.DateTimeField(null=True, blank=True)
    failure = models.CharField(max_length=10, choices=Failure.choices, blank=True)
    smtp_code = models.IntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recipient", "kind", "identity"], name="alerted_once")]
