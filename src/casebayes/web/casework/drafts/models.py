import uuid
from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Case
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.models import Referral

DRAFTS_KEPT = timedelta(days=30)


class FormDraft(models.Model):
    """What was typed on one page. Once ``ended`` it is empty, and only stops a late autosave reviving it."""

    key = models.UUIDField(default=uuid.uuid4, unique=True)
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField(default=0)
    ended = models.BooleanField(default=False)
    kept_at = models.DateTimeField(default=timezone.now)

    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="drafts")
    referral = models.ForeignKey(Referral, models.CASCADE, null=True, related_name="drafts")
    address = models.TextField(blank=True)
    title = models.TextField(blank=True)
    answers = models.JSONField(default=dict)
    """Each field's values, as the browser sent them."""
    labels = models.JSONField(default=list)
    """The name and label of each text box, so that the words can be read once the form has gone."""
    was_sent = models.BooleanField(default=False)
    """Its author tried to save it, and so may believe that it is on file."""

    def get_absolute_url(self) -> str:
        return reverse("drafts:draft", args=[self.pk])

    @property
    def expires_at(self) -> datetime:
        return self.kept_at + DRAFTS_KEPT

    @property
    def texts(self) -> list[tuple[str, str]]:
        return [(label, text) for name, label in self.labels for text in self.answers.get(name, ()) if text]
