"""Exporting one person's records, and mentions of them, by the same search that erasure uses."""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.apps import apps
from django.db import models
from django.utils import timezone
from django.utils.text import capfirst, slugify

from casebayes.model.names import spaced
from casebayes.reporting.document import Block, Document, Heading, Notice, Table, to_html
from casebayes.reporting.quantities import frequency
from casebayes.reporting.serialisation import to_json
from casebayes.web.cases.models import Case, Label, SourceDocument, Subject
from casebayes.web.cases.models.estimate import BELIEF_TYPE, Estimate
from casebayes.web.cases.names import NameFinder
from casebayes.web.casework.documents.models import DocumentUpload
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.people.models import KeyDate, Party, SafetyPlan
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.search import entries_about
from casebayes.web.core.database import chunks
from casebayes.web.core.extraction.stored import FileText
from casebayes.web.governance.retention.mentions import Mention, find_mentions, names_in
from casebayes.web.governance.retention.person_rows import Holdings, holdings, rows_of
from casebayes.web.intake.referrals.models import Referral

Row = dict[str, Any]

_CAUTION = (
    "These are the person’s own records, and each other text that gives one of their names or references, "
    "unredacted. They name sources and other people, and include reports under handling conditions. A "
    "mention may be of someone else, and another spelling is not found. Review it all before giving any of "
    "it to anyone."
)
_WITHHELD = "Withheld: it says how to reach a person at risk."
_UNFINISHED = "Withheld: only its author can read a draft. Ask them for it."
_ORIGINALS = (FileText, SourceDocument, DocumentUpload)
_LOGGED_AS: dict[str, type[models.Model]] = {
    "subject": Subject,
    "referral": Referral,
    "referrals": Referral,
    "party": Party,
    "key_date": KeyDate,
}


def export(user: User, root: models.Model) -> bytes:
    """A zip file of a subject's, referral's or party's records, as HTML, JSON and attachments."""
    AUDITORS.require(user)
    held, buffer = holdings(root), BytesIO()
    case_ids, mentions = sorted(held.get(Case, ())), _mentions(held)
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        tables = {
            model._meta.label_lower: list(_rows(model, ids, archive, root)) for model, ids in held.items()
        }
        titles = {model._meta.label_lower: capfirst(str(model._meta.verbose_name)) for model in held}
        tables["mentions"] = [_mention_row(each) for each in mentions]
        titles["mentions"] = "Mention in another record"
        tables["auditlog.entry"] = _log(held)
        text = to_json(tables, indent=1)
        archive.writestr("records.json", text)
        archive.writestr("records.html", to_html(_document(json.loads(text), titles)))
    about = case_ids or getattr(root, "case_id", None)
    quoted = sorted({pk for each in mentions for pk in each.case_ids})
    record(user, "person.export", about, **{str(root._meta.model_name): root})
    if quoted:
        record(user, "person.export_mentions", quoted)
    return buffer.getvalue()


def _rows(model: type[models.Model], ids: set[Any], archive: ZipFile, root: models.Model) -> Iterator[Row]:
    fields = model._meta.concrete_fields
    named = [field.name for field in fields if field.related_model in (User, Team, Label)]
    for some in chunks(sorted(ids)):
        found = model._base_manager.filter(pk__in=some).prefetch_related(*named).order_by("pk")
        for instance in found.iterator(100):
            row = {field.attname: getattr(instance, field.attname) for field in fields}
            row |= {name: str(getattr(instance, name) or "") for name in named}
            if isinstance(instance, SafetyPlan) and instance.party != root:
                row["safe_contact"] = _WITHHELD * bool(instance.safe_contact)
            if isinstance(instance, FormDraft):
                row["answers"] = _UNFINISHED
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


def _mentions(held: Holdings) -> list[Mention]:
    references = [case.reference for case in rows_of(held, Case)]
    found = find_mentions(NameFinder(names_in(held), references), held)
    return [each for each in found if each.place.field != "safe_contact"]


def _mention_row(mention: Mention) -> Row:
    """One word of a name may mean someone else, and an original holds much else, so these get an excerpt."""
    is_original = (
        issubclass(apps.get_model(mention.place.table), _ORIGINALS) and mention.place.field == "text"
    )
    is_whole = mention.match.is_full and not is_original
    return {
        "where": mention.place.label,
        "record": f"{mention.place.table} {mention.place.row}",
        "case_ids": list(mention.case_ids),
        "match": "full name or reference" if mention.match.is_full else "one word of a name",
        "text": mention.text if is_whole else "".join(mention.excerpt),
    }


def _log(held: Holdings) -> list[Row]:
    """The entries about the person's cases, and those whose details name one of their other records."""
    found = [
        (pk, entry) for pk in sorted(held.get(Case, ())) for entry in entries_about(pk).select_related("user")
    ]
    ids = {detail: held[model] for detail, model in _LOGGED_AS.items() if model in held}
    seen = {entry.pk for _, entry in found}
    for entry in Entry.objects.filter(details__has_any_keys=list(ids)).select_related("user").iterator():
        named = ((ids[detail], value) for detail, value in entry.details.items() if detail in ids)
        if entry.pk not in seen and any(own & set(v if isinstance(v, list) else [v]) for own, v in named):
            found.append((entry.case_id or 0, entry))
    return [
        {
            "case_id": pk or None,
            "number": entry.pk,
            "at": entry.at,
            "user": str(entry.user or ""),
            "action": entry.action,
        }
        for pk, entry in sorted(found, key=lambda pair: pair[1].pk)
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
    if entries := [[str(value or "") for value in row.values()] for row in log]:
        table = Table(["Case id", "Entry", "When", "Who", "Action"], entries)
        blocks += [Heading(f"Log entry ({len(entries):,})"), table]
    return Document("What is held on one person", blocks, f"As it stood on {timezone.localdate()}")
