"""The rows that belong to one person, found by following the cascades that erasing them follows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import models
from django.db.models.deletion import get_candidate_relations_to_delete

from casebayes.web.cases.models import Case, Subject
from casebayes.web.casework.people.merge import with_merged
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.core.database import chunks
from casebayes.web.intake.referrals.erasure import loose_items

Holdings = dict[type[models.Model], set[Any]]
"""Ids by table."""


def holdings(root: models.Model) -> Holdings:
    """A subject, referral or named person, all that would be deleted with it, and their key dates."""
    held: Holdings = defaultdict(set)
    waiting = [(type(root), {root.pk})]
    while waiting:
        model, ids = waiting.pop(0)
        if fresh := ids - held[model]:
            held[model] |= fresh
            for some in chunks(sorted(fresh)):
                waiting += _dependants(model, some)
    return {model: ids for model, ids in held.items() if ids}


def rows_of(held: Holdings, model: type[models.Model]) -> Iterator[Any]:
    for some in chunks(sorted(held.get(model, ()))):
        yield from model._base_manager.filter(pk__in=some)


def _dependants(model: type[models.Model], ids: Sequence[Any]) -> Iterator[tuple[Any, set[Any]]]:
    found: list[models.QuerySet[Any]] = [
        relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": ids})
        for relation in cascades(model)
    ]
    if model is Party:
        found.append(KeyDate.objects.filter(party__in=ids))
    if model is Subject:
        found += [loose_items(subject)[0] for subject in Subject.objects.filter(pk__in=ids)]
        found.append(Subject.objects.filter(cases__in=with_merged(Case.objects.filter(subject__in=ids))))
    return ((rows.model, set(rows.values_list("pk", flat=True))) for rows in found)


def cascades(model: type[models.Model]) -> list[Any]:
    """The relations along which deleting a row of this table deletes others."""
    relations: list[Any] = list(get_candidate_relations_to_delete(model._meta))
    return [relation for relation in relations if relation.on_delete is models.CASCADE]
