from django.db import models
from django.db.models import Q
from django.utils import timezone


class Submission(models.Model):
    """The receipt for a form that was sent. Nothing that was typed or shown can be read from it."""

    digest = models.CharField(max_length=64, primary_key=True)
    """A keyed hash of the request, including a random token that only the sender's browser has."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.PositiveSmallIntegerField(null=True)
    """The HTTP status of the response, once there is one."""
    location = models.TextField(blank=True)
    """The path to which it redirected, without any query."""
    sealed_response = models.BinaryField(null=True)
    """The whole response, for a few seconds, encrypted with a key that only the same request can give."""

    class Meta:
        indexes = [
            models.Index(
                fields=["created_at"], condition=Q(sealed_response__isnull=False), name="sealed_responses"
            )
        ]
