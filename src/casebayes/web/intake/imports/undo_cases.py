"""Withdrawing the cases that an import opened, so long as nobody has worked on them."""

from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils import timezone

from casebayes.errors import InputError, first_few
from casebayes.web.cases.models import Case, Report, Review, Status, reference_key
from casebayes.web.cases.services.batches import withdraw_batch
from casebayes.web.core.access import SUPERVISORS, workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, update_rows

_ONLY_WHERE = {
    "cases.Estimate": Q(pk=None),
    "search.Terms": Q(pk=None),
    "search.Stamp": Q(pk=None),
    "cases.Case_tags": Q(pk=None),  # The import's own. One added later counts as an edit.
    "cases.ReasonRecord": Q(dealt_at__isnull=False),
    "cases.Review": Q(done_at__isnull=False),
}
"""The tables that the app fills by itself. A row of any other table is somebody's work."""
_MOST_NAMED = 20
_REFERENCE_KEPT = 38
"""How many of a reference's characters leave room for the mark of withdrawal."""


def cases_of(batch_id: int | None) -> QuerySet[Case]:
    return Case.objects.filter(pk__in=Report.objects.filter(batch=batch_id or 0).values("case"))


def withdraw_cases(user: User, batch_id: int | None, reason: str) -> tuple[list[int], int]:
    """Close an import's cases and free their references, inside ``writing()``, as ``withdraw_batch``."""
    SUPERVISORS.require(user)
    cases, today = cases_of(batch_id), timezone.localdate()
    references = dict(cases.values_list("pk", "reference"))
    if cases.exclude(pk__in=workable_cases(user)).exists():
        raise InputError("Some of its cases are no longer open to you, so nothing was withdrawn.")
    if worked_on := sorted(_worked_on(batch_id)):
        named = first_few([references[pk] for pk in worked_on], _MOST_NAMED)
        raise InputError(
            f"Nothing was withdrawn, because there is later work on {named}. If that is a later import of "
            "reports, undo it first. Otherwise close or erase the cases one by one."
        )
    withdrawn = withdraw_batch(user, batch_id, reason)
    # A case's status rests on such rows. Both are today's, so it was followed for no time.
    Report.objects.bulk_create(
        Report(case_id=pk, date=today, signal=signal, note=note, author=user)
        for pk in references
        for signal, note in (("opened", ""), ("closed", f"Its import was undone: {reason}"))
    )
    marked = {pk: f"{former[:_REFERENCE_KEPT]} (withdrawn {pk})" for pk, former in references.items()}
    update_rows(
        Case, ["reference", "reference_key"], [(new, reference_key(new), pk) for pk, new in marked.items()]
    )
    for some in chunks(list(references)):
        Case.objects.filter(pk__in=some).update(
            status=Status.CLOSED,
            closed_on=today,
            review_on=None,
            revision=F("revision") + 1,
            edits=F("edits") + 1,
            estimated_on=None,
            changed_at=timezone.now(),
        )
        Review.objects.filter(case__in=some, cause=Review.Cause.REPORT_ON_CLOSED).delete()
    return withdrawn


def _worked_on(batch_id: int | None) -> set[int]:
    """Tables are found by introspection, so a new kind of record counts without being listed."""
    cases = cases_of(batch_id)
    only_where = _ONLY_WHERE | {"cases.Report": Q(withdrawn=None) & ~Q(batch=batch_id)}
    found = set(cases.filter(edits__gt=0).values_list("pk", flat=True))
    options: Any = Case._meta
    relations: list[Any] = list(get_candidate_relations_to_delete(options))
    for relation in relations:
        table, link = relation.related_model, relation.field.name
        rows = table._base_manager.filter(only_where.get(table._meta.label, Q()), **{f"{link}__in": cases})
        found.update(rows.values_list(link, flat=True))
    return found
