"""The index. It is made from the cases, and is made again wherever it is missing."""

from django.db import models

from casebayes.web.cases.models import Case
from casebayes.web.intake.referrals.models import Referral


class Terms(models.Model):
    """Some of the distinct terms in a case's texts. The database keeps its full-text index on these."""

    id = models.BigIntegerField(primary_key=True)
    """The case's id in the high bits, so that the index alone names the case."""
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    terms = models.TextField()


class Stamp(models.Model):
    """A case's terms are current while ``changed_at`` equals the case's own."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="search_stamp")
    changed_at = models.DateTimeField(null=True)
    writes = models.PositiveIntegerField(default=0)
    """Counts the writes that leave the case's ``changed_at`` alone, such as a note."""


class ReferralTerms(models.Model):
    """The terms of a referral that is waiting or declined. These are few enough to be read through."""

    referral = models.OneToOneField(Referral, models.CASCADE, related_name="search_terms")
    is_ready = models.BooleanField(default=False)
    terms = models.TextField(blank=True)
    """With a space on each side of each."""
