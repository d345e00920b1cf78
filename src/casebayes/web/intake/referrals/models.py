"""Intake items with their reports and files, links to the referral form, and the priors of routes."""

from datetime import date, timedelta

from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Batch, Case
from casebayes.web.cases.models.case import long_text
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.extraction.stored import FileText

DECLINED_KEPT = timedelta(days=90)

contents_changed = Signal()
"""Sent inside the transaction, with the ``ids`` of referrals whose held reports or files have new text."""


class ReferralLink(models.Model):
    """An address at which people with no account can send referrals to a team, and read nothing."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    token = models.CharField(max_length=32, unique=True)
    route = models.CharField("referral route", max_length=100)
    emergency = models.CharField(max_length=300)
    """Whom to ring in an emergency. The form says it first."""
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("refer", args=[self.token])


class SenderTally(models.Model):
    """How often one network address used the form in one hour. It leads to no referral."""

    digest = models.CharField(max_length=64)
    hour = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "hour"], name="one_tally_per_hour")]


class Referral(models.Model):
    """An item in the queue. Once it is on a case, it is seen and erased with that case."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        OPENED = "opened", "Case opened"
        ATTACHED = "attached"
        DECLINED = "declined"

    team = models.ForeignKey(Team, models.PROTECT, related_name="referrals")
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    link = models.ForeignKey(ReferralLink, models.PROTECT, null=True, blank=True, related_name="referrals")
    """One that came by the referral form has this and a receipt, and no author."""
    receipt = models.CharField(max_length=9, blank=True)
    in_burst = models.BooleanField(default=False)
    """Its sender had just sent several others, so it is listed after those of other senders."""
    created_at = models.DateTimeField(default=timezone.now)
    received_on = models.DateField(default=timezone.localdate)
    key = models.CharField(max_length=200, blank=True)
    """The sender's own name for the referral. A team takes each key once."""

    name = models.CharField(max_length=200, blank=True)
    aliases = models.TextField(blank=True)
    """One to a line."""
    date_of_birth = models.DateField(null=True, blank=True)
    route = models.CharField("referral route", max_length=100, blank=True)
    referrer = models.CharField(max_length=200, blank=True)
    summary = long_text(blank=True)
    at_risk = long_text(blank=True)
    urgent = models.BooleanField(default=False)
    reference = models.CharField(max_length=60, blank=True)
    """What held reports gave as their case. A referral of a person has none."""
    reference_key = models.TextField(blank=True, editable=False, db_index=True)
    repeats = models.ManyToManyField("self", symmetrical=False, related_name="repeated_by")
    """Earlier referrals that seem to be about the same person."""

    status = models.CharField(max_length=10, choices=Status.choices, default=Status.WAITING)
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="referrals")
    """The case that it was put on or, until then, the one that its reports name."""
    decided_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    decided_at = models.DateTimeField(null=True, blank=True)
    reason = long_text(blank=True)
    carried = models.JSONField(default=dict, blank=True)
    """What it brought to its case, as ``carrying.Carried``. Empty if that was not recorded."""

    class Meta:
        indexes = [models.Index(fields=["status", "received_on"])]
        constraints = [
            models.UniqueConstraint(fields=["team", "key"], condition=~Q(key=""), name="one_referral_per_key")
        ]

    def __str__(self) -> str:
        return self.name or (f"Reports for {self.reference}" if self.reference else "Person not named")

    def get_absolute_url(self) -> str:
        return reverse("intake:item", args=[self.pk])

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases.splitlines()]

    @property
    def deleted_on(self) -> date | None:
        if self.status != self.Status.DECLINED or not self.decided_at:
            return None
        return timezone.localdate(self.decided_at + DECLINED_KEPT)


class DeletedReferral(models.Model):
    """What the management report counts of a declined referral, once the referral itself has been deleted."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    route = models.CharField("referral route", max_length=100, blank=True)
    urgent = models.BooleanField(default=False)
    received_on = models.DateField()
    created_at = models.DateTimeField()
    decided_at = models.DateTimeField()


class HeldReport(models.Model):
    """A report as it arrived. No model has read it, since it is on no case yet."""

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="reports")
    cells = models.JSONField()
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="+")
    """The import that brought it, if one did."""


class ReferralFile(models.Model):
    """A file sent with a referral."""

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="files")
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField()
    data = models.BinaryField()


class ReferralFileText(FileText):
    NAME_AND_DATA = ("file__name", "file__data")

    file = models.OneToOneField(ReferralFile, models.CASCADE, primary_key=True, related_name="extracted")

    class Meta:
        verbose_name = "referral’s file"


class RoutePrior(models.Model):
    """Where the cases that come by one route start, under one model."""

    route = models.CharField("referral route", max_length=100)
    route_key = models.TextField(editable=False)
    model = models.ForeignKey(CaseModel, models.CASCADE, related_name="+")
    shares = models.CharField(max_length=1000)
    """The value of an ``adjust:prior`` row."""
    reason = long_text()
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    set_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["route_key", "model"], name="one_prior_per_route")]
