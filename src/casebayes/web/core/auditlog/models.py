from django.db import models

from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce

SEVERAL_CASES = 0
"""The ``case_id`` of an entry whose details list its cases."""


class Entry(WrittenOnce):
    """One act. It holds numbers and codes alone, so erasing a person leaves it, and the chain, whole."""

    number = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    case_id = models.BigIntegerField(null=True, db_index=True)
    details = models.JSONField(default=dict)
    digest = models.CharField(max_length=64)

    class Meta:
        verbose_name = "log entry"
        indexes = [models.Index(fields=["action", "at"], name="log_entries_by_action")]

    @property
    def case_ids(self) -> list[int]:
        if self.case_id == SEVERAL_CASES:
            return list(self.details["cases"])
        return [self.case_id] if self.case_id else []

    @property
    def particulars(self) -> dict[str, object]:
        """The details other than the list of cases."""
        return {
            name: value
            for name, value in self.details.items()
            if name != "cases" or self.case_id != SEVERAL_CASES
        }


class Head(models.Model):
    """The one row that says where the chain ends, so that a lost tail shows."""

    number = models.BigIntegerField(default=0)
    digest = models.CharField(max_length=64, default="")
