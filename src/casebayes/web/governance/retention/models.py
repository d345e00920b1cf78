from django.db import models
from django.utils import timezone


class Erasure(models.Model):
    """That a case was erased: enough to erase it again if a backup brings it back, and nothing more."""

    case_id = models.BigIntegerField()
    case_created_at = models.DateTimeField()
    """Tells the case from one that has the same id in another database."""
    at = models.DateTimeField(default=timezone.now)
    scrubbed = models.BooleanField(default=False)
    """The database's files have been rewritten since."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case_id", "case_created_at"], name="one_erasure_per_case")
        ]
