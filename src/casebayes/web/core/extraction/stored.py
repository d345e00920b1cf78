"""The stored text of a kept file. Each row is also its file's place in the queue of those to be read."""

from collections.abc import Callable
from datetime import timedelta
from typing import ClassVar, TypeVar, cast

from django.db import models
from django.db.models import F
from django.utils import timezone

from casebayes.web.core.database import writing
from casebayes.web.core.extraction.isolation import LIMITS, extract_text
from casebayes.web.core.extraction.outcome import Outcome

M = TypeVar("M", bound=models.Model)

MOST_ATTEMPTS = 3
RETRIED_AFTER = timedelta(seconds=2 * LIMITS.seconds)


class FileText(models.Model):
    """A subclass adds ``file``, a one-to-one link that is its key and has the related name ``extracted``."""

    NAME_AND_DATA: ClassVar[tuple[str, str]]
    """The lookups that lead to the file's name and bytes."""

    outcome = models.CharField(
        max_length=20, choices=[(each.value, each.value) for each in Outcome], blank=True, db_index=True
    )
    """Empty until the reading has ended."""
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    text = models.TextField(blank=True)

    class Meta:
        abstract = True


def with_outcomes(files: models.QuerySet[M]) -> models.QuerySet[M]:
    """Add each file's ``outcome``, without loading its text."""
    return cast(models.QuerySet[M], files.annotate(outcome=F("extracted__outcome")))


def read_waiting(table: type[FileText], note_change: Callable[[int], None]) -> None:
    """Read the files that are due, newest first, so that a backlog does not hold up today's.

    ``note_change`` is given each file's id, inside the transaction that stores its text.
    """
    rows = table._default_manager
    while (due := rows.filter(outcome="", due_at__lte=timezone.now())).exists():
        with writing():
            if (taken := due.order_by("-pk").values_list("pk", "attempts").first()) is None:
                return
            pk, attempts = taken
            if attempts >= MOST_ATTEMPTS:
                rows.filter(pk=pk).update(outcome=Outcome.INTERRUPTED)
                continue
            # If this process dies, the file comes due again by itself.
            rows.filter(pk=pk).update(attempts=attempts + 1, due_at=timezone.now() + RETRIED_AFTER)
        claim = rows.filter(pk=pk, outcome="", attempts=attempts + 1)
        for name, data in claim.values_list(*table.NAME_AND_DATA):
            outcome, text = extract_text(name, bytes(data))
            with writing():
                # The claim is gone if the file was deleted meanwhile, and its text is then dropped.
                if outcome != Outcome.INTERRUPTED and claim.update(outcome=outcome, text=text):
                    note_change(pk)
