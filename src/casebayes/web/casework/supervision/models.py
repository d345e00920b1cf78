from django.db import models
from django.db.models import Q

from casebayes.web.cases.models import Disclosure, Report
from casebayes.web.cases.models.case import CaseRecord, long_text
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class Answerable(CaseRecord):
    """Something that one person raises and another must answer."""

    reason = long_text()
    answered_at = models.DateTimeField(null=True, blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    answer = long_text(blank=True)

    class Meta:
        abstract = True


class Escalation(Answerable):
    class Meta:
        indexes = [models.Index(fields=["case"], condition=Q(answered_at=None), name="escalations_waiting")]


class Closure(Answerable):
    """A proposal to close a case."""

    closed_on = models.DateField(null=True, blank=True)
    """When follow-up ended, if not on the day of the sign-off."""
    agreed = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["case"], condition=Q(answered_at=None), name="one_closure_waiting"
            )
        ]


class Handover(CaseRecord, WrittenOnce):
    giver = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    taker = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = long_text()


class PartnerTold(CaseRecord, WrittenOnce):
    """A partner has been told that a report in their brief no longer stands."""

    disclosure = models.ForeignKey(Disclosure, models.CASCADE, related_name="+")
    report = models.ForeignKey(Report, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["disclosure", "report"], name="partner_told_once")]
