from django.db import models
from django.urls import reverse
from django.utils import timezone

from casebayes.web.core.accounts.models import User


class Job(models.Model):
    """One piece of long work. It is deleted, with its files, a day after it ends."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=200)
    """The name of its task, as given to ``queue.task``."""
    title = models.CharField(max_length=200)
    user = models.ForeignKey(User, models.PROTECT, related_name="jobs")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State.choices, default=State.WAITING, db_index=True)
    step = models.CharField(max_length=200, blank=True)
    fraction = models.FloatField(null=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    heard_at = models.DateTimeField(default=timezone.now)
    """When its worker was last known to be alive."""
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.pk])


class JobFile(models.Model):
    """A job's input or output. It is in the database, so that any server can take the job."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    data = models.BinaryField()
    is_input = models.BooleanField(default=False)
