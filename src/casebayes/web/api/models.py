from django.db import models
from django.utils import timezone

from casebayes.web.core.accounts.models import User


class Token(models.Model):
    """A secret that acts as its user. Only its digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_on = models.DateField()
    """The last day on which it works."""
    used_on = models.DateField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
