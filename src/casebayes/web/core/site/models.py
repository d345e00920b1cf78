from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """The receipt for a form that was sent. It holds nothing that was typed, and nothing that was shown."""

    digest = models.CharField(max_length=64, primary_key=True)
    """A keyed hash of the request, including a random token that only the sender's browser has."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.PositiveSmallIntegerField(null=True)
    """The HTTP status of the response, once there is one."""
    location = models.TextField(blank=True)
    """The path to which it redirected, without any query."""
