from django.db import models
from django.urls import reverse
from django.utils import timezone

from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce


class Draft(models.Model):
    """A model file being worked on, by any modeller. It may be incomplete."""

    name = models.CharField(max_length=100)
    """Of the model whose next version it will be."""
    based_on = models.ForeignKey(ModelVersion, models.PROTECT, null=True, blank=True, related_name="+")
    submitted = models.ForeignKey(ModelVersion, models.PROTECT, null=True, blank=True, related_name="+")
    is_open = models.BooleanField(default=True)
    """False once it is submitted or put away. Any edit opens it again."""

    def get_absolute_url(self) -> str:
        return reverse("workshop:draft", args=[self.pk])

    def latest(self) -> "Revision":
        return self.revisions.latest("number")


class Revision(WrittenOnce):
    """A draft's text after one save. All are kept, so that any edit can be merged or undone."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    summary = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    earlier_authors = models.JSONField(default=list, blank=True)
    """The ids of the users whose unapproved work this text was copied or fitted from."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "number"], name="one_revision_per_number")]


class CheckRun(WrittenOnce):
    """The slow checks on a version's model card, as they came out."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="check_runs")
    checks = models.JSONField()
    limits = models.JSONField()
    date = models.DateField(default=timezone.localdate)
