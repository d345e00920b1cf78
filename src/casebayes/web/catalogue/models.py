from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.model import Model, parse_model
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce

if TYPE_CHECKING:
    from casebayes.decision.policy import Policy


class CaseModel(models.Model):
    """A model that cases can be opened under, through all its versions."""

    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> "Policy | None":
        """The options and budgets in force: the newest of the ``policies`` that the panel has saved."""
        newest = self.policies.order_by("number").last()
        return newest.definition if newest else None


class ModelVersion(WrittenOnce):
    """A model file, comments and all. It has no effect until it is activated."""

    model = models.ForeignKey(CaseModel, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    comment = models.TextField(max_length=2000, blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Empty only for what the software supplied, such as a template."""
    editors = models.ManyToManyField(User, related_name="+")
    """Everyone who had a hand in it, the author too. None of them may approve it."""
    based_on = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.model}, version {self.number}"

    @property
    def definition(self) -> Model:
        """The library's model. The same text gives the same object, so it is compiled once."""
        return _parse(self.text)

    @property
    def is_cleared(self) -> bool:
        """Whether a second person approved it, or no user wrote it."""
        return self.author_id is None or Verdict.objects.filter(version=self, approved=True).exists()

    def require_cleared(self) -> None:
        if Withdrawal.objects.filter(version=self).exists():
            raise InputError(f"{self} has been withdrawn.")
        if not self.is_cleared:
            raise InputError(f"{self} cannot go live until a second person has approved it.")


_parse = lru_cache(maxsize=64)(parse_model)


class Verdict(WrittenOnce):
    """A second person's answer. A version that is sent back stays so; the next one is judged afresh."""

    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="verdict")
    approved = models.BooleanField()
    reason = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Withdrawal(WrittenOnce):
    """A version taken off the waiting list after it was cleared to go live. It never goes live now."""

    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="withdrawal")
    reason = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Activation(WrittenOnce):
    """A version going live. Rolling back is one more activation, of an older version."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="activations")
    date = models.DateField(default=timezone.localdate)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True, default="")
    created_at = models.DateTimeField(default=timezone.now)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.version.require_cleared()
        super().save(*args, **kwargs)
