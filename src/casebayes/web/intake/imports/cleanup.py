"""Ending imports, which leaves nothing of their files."""

from typing import Any

from django.db.models import QuerySet

from casebayes.web.core.database import writing
from casebayes.web.intake.imports.models import ENDED, Import, ImportFile


def end(imports: QuerySet[Import], counts: dict[str, Any] | None = None) -> int:
    """End unfinished imports, as done if there are ``counts`` and else as discarded. Returns how many."""
    unfinished = imports.exclude(state__in=ENDED)
    state = Import.State.DISCARDED if counts is None else Import.State.DONE
    with writing():
        ImportFile.objects.filter(owner__in=unfinished).delete()
        return unfinished.update(state=state, choices={}, findings={}, counts=counts or {})


def end_all(**_: object) -> None:
    end(Import.objects.all())
