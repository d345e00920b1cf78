"""Everything held on one person. It follows the cascades that erasure follows, so no table is left out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils import timezone
from django.utils.text import capfirst, slugify

from casebayes.model.names import spaced
from casebayes.reporting.document import Block, Document, Heading, Notice, Table, to_html
from casebayes.reporting.quantities import frequency
from casebayes.web.cases.models import Case, Subject
from casebayes.web.cases.models.estimate import BELIEF_TYPE, Estimate
from casebayes.web.casework.people.merge import with_merged
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.search import entries_about
from casebayes.web.core.database import chunks
from casebayes.web.intake.referrals.erasure import loose_items

Holdings = dict[type[models.Model], set[Any]]
Row = dict[str, Any]

_CAUTION = (
    "This is all that is held, unredacted. It names sources and other people, and includes reports under "
    "handling conditions. Review it before giving any of it to anyone."
)


def export(user: User, root: models.Model) -> bytes:
    """A zip file of what hangs from a subject, a referral or a named person: a page, JSON and attachments."""
    AUDITORS.require(user)
    held, buffer = holdings(root), BytesIO()
    case_ids = sorted(held.get(Case, ()))
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        tables = {model._meta.label_lower: list(_rows(model, ids, archive)) for model, ids in held.items()}
        titles = {model._meta.label_lower: capfirst(str(model._meta.verbose_name)) for model in held}
        tables["auditlog.entry"] = _log(case_ids)
        text = json.dumps(tables, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1)
        archive.writestr("records.json", text)
        archive.writestr("records.html", to_html(_document(json.loads(text), titles)))
    about = case_ids or getattr(root, "case_id", None)
    record(user, "person.export", about, **{str(root._meta.model_name): root})
    return buffer.getvalue()


def holdings(root: models.Model) -> Holdings:
    """The ids, by table, of the root and of all that would be deleted with it."""
    held: Holdings = defaultdict(set)
    waiting = [(type(root), {root.pk})]
    while waiting:
        model, ids = waiting.pop(0)
        if fresh := ids - held[model]:
            held[model] |= fresh
            for some in chunks(sorted(fresh)):
                waiting += _dependants(model, some)
    return {model: ids for model, ids in held.items() if ids}


def _dependants(model: type[models.Model], ids: Sequence[Any]) -> Iterator[tuple[Any, set[Any]]]:
    found: list[models.QuerySet[Any]] = [
        relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": ids})
        for relation in cascades(model)
    ]
    if model is Subject:
        found += [loose_items(subject)[0] for subject in Subject.objects.filter(pk__in=ids)]
        found.append(Subject.objects.filter(cases__in=with_merged(Case.objects.filter(subject__in=ids))))
    return ((rows.model, set(rows.values_list("pk", flat=True))) for rows in found)


def cascades(model: type[models.Model]) -> list[Any]:
    relations: list[Any] = list(get_candidate_relations_to_delete(model._meta))
    return [relation for relation in relations if relation.on_delete is models.CASCADE]


def _rows(model: type[models.Model], ids: set[Any], archive: ZipFile) -> Iterator[Row]:
    fields = model._meta.concrete_fields
    staff = [field.name for field in fields if field.related_model in (User, Team)]
    for some in chunks(sorted(ids)):
        found = model._base_manager.filter(pk__in=some).prefetch_related(*staff).order_by("pk")
        for instance in found.iterator(100):
            row = {field.attname: getattr(instance, field.attname) for field in fields}
            row |= {name: str(getattr(instance, name) or "") for name in staff}
            if isinstance(instance, Estimate):
                row["belief"] = np.frombuffer(instance.belief, BELIEF_TYPE).tolist()
            for name, value in row.items():
                if isinstance(value, bytes | memoryview):
                    row[name] = _file_name(instance, name)
                    archive.writestr(row[name], bytes(value))
            yield row


def _file_name(instance: models.Model, field: str) -> str:
    """A safe name that keeps the ending of the attachment's own."""
    own = getattr(getattr(instance, "attachment", instance), "name", field)
    name = ".".join(slugify(part) or "file" for part in own.rsplit(".", 1))
    return f"files/{instance._meta.model_name}-{instance.pk}-{name}"


def _log(case_ids: list[int]) -> list[Row]:
    return [
        {
            "case_id": pk,
            "number": entry.pk,
            "at": entry.at,
            "user": str(entry.user or ""),
            "action": entry.action,
        }
        for pk in case_ids
        for entry in entries_about(pk).defer("details").select_related("user").order_by("pk")
    ]


def _risk(risk: float | None) -> str:
    return "No result" if risk is None else frequency(risk)


def _document(tables: dict[str, list[Row]], titles: dict[str, str]) -> Document:
    blocks: list[Block] = [Notice(_CAUTION, "Not for release as it stands")]
    estimates, log = tables.pop(Estimate._meta.label_lower, []), tables.pop("auditlog.entry")
    for label, rows in tables.items():
        lines = [
            [str(number) if at == 0 else "", spaced(name), str(value)]
            for number, row in enumerate(rows, 1)
            for at, (name, value) in enumerate(pair for pair in row.items() if pair[1] not in (None, "", []))
        ]
        if lines:
            blocks += [Heading(f"{titles[label]} ({len(rows):,})"), Table(["No.", "Field", "Value"], lines)]
    # What the machine wrote is long and alike, so it comes last, a line to a record.
    figures = [
        [str(row["case_id"]), row["as_of"], f"{row['horizon']} days", _risk(row["risk"])] for row in estimates
    ]
    if figures:
        table = Table(["Case id", "As of", "Within", "Risk"], figures, (3,), "records.json has each in full.")
        blocks += [Heading(f"Estimate ({len(figures):,})"), table]
    if entries := [[str(value) for value in row.values()] for row in log]:
        table = Table(["Case id", "Entry", "When", "Who", "Action"], entries)
        blocks += [Heading(f"Log entry ({len(entries):,})"), table]
    return Document("Everything held on one person", blocks, f"As it stood on {timezone.localdate()}")
