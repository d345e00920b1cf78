"""What a merge brings over besides reports, and how undoing it gives that back. Call inside ``writing()``."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from casebayes.web.cases.models import Case, Report, SourceDocument, Subject, fold_name
from casebayes.web.cases.services.details import details_of, record_former_details
from casebayes.web.cases.services.documents import pass_on_documents
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.casefile.services.records import assignable_users
from casebayes.web.casework.people.models import KeyDate, Link, Merge, Party, SafetyPlan
from casebayes.web.casework.people.safety_plans import CONTENT
from casebayes.web.casework.search.indexing import forget
from casebayes.web.core.accounts.models import User


def bring_records(user: User, merge: Merge) -> dict[str, Any]:
    """Give the kept case the other's names, labels, people, dates, files, links and work, and list them."""
    kept, absorbed = merge.case, merge.absorbed
    brought = _bring_details(user, merge) | _bring_labels(user, merge)
    _copy_parties_and_dates(merge)
    actions = absorbed.actions.filter(done_at=None)
    escalations = absorbed.escalations.filter(answered_at=None)
    brought |= {
        "actions": list(actions.values_list("pk", "assignee")),
        "escalations": list(escalations.values_list("pk", flat=True)),
        "links": _move_links(Q(), absorbed, kept),
        "files": _move_files(merge),
        "documents": _move_documents(absorbed.documents.all(), kept),
    }
    pass_on_documents(merge.duplicates)
    for forerunner in ("original", "displaced"):
        pass_on_documents(merge.carried.exclude(**{forerunner: None}).values_list(forerunner, "copy"))
    actions.exclude(assignee__in=assignable_users(kept)).update(assignee=kept.owner)
    actions.update(case=kept)
    escalations.update(case=kept)
    forget(absorbed.pk)
    forget(kept.pk)
    return brought


def return_records(merge: Merge, successors: Mapping[int, Report]) -> None:
    """Undo ``bring_records``. Merges made by release 0.2.0 brought only people and dates.

    Files go on to their reports' ``successors``, and so do those that were attached since the merge.
    """
    kept, absorbed, brought = merge.case, merge.absorbed, merge.brought
    for copies in (merge.parties, merge.key_dates):
        copies.filter(ended_on=None).update(ended_on=timezone.localdate())
    kept.parties.filter(safety_plan__brought_by=merge).update(safety_plan=None)
    for pk, assignee in brought.get("actions", ()):
        kept.actions.filter(pk=pk).update(case=absorbed, assignee=assignee)
    kept.escalations.filter(pk__in=brought.get("escalations", ())).update(case=absorbed)
    _move_links(Q(pk__in=brought.get("links", ())), kept, absorbed)
    for pk, case_id, report_id in brought.get("files", ()):
        kept.attachments.filter(pk=pk).update(case=case_id, report=report_id)
    files = Attachment.objects.filter(case__in=(kept, absorbed))
    for pk, report_id in list(files.values_list("pk", "report")):
        if successor := successors.get(report_id):
            files.filter(pk=pk).update(case=successor.case_id, report=successor)
    theirs = Q(pk__in=brought.get("documents", ())) | Q(note__in=absorbed.notes.all())
    _move_documents(kept.documents.filter(theirs), absorbed)
    pass_on_documents((pk, successor.pk) for pk, successor in successors.items())
    _move_documents(_entered_for_the_other(merge), absorbed)
    # Not through ``edit_case``, whose history would keep the other person's name on this file.
    kept.subject.aliases.filter(name__in=brought.get("aliases", ())).delete()
    if born := brought.get("date_of_birth"):
        Subject.objects.filter(pk=kept.subject_id, date_of_birth=born).update(date_of_birth=None)
    kept.tags.remove(*brought.get("tags", ()))
    if case_type := brought.get("case_type"):
        Case.objects.filter(pk=kept.pk, case_type=case_type).update(case_type=None)
    kept.subject.cases.update(edits=F("edits") + 1)
    forget(absorbed.pk)
    forget(kept.pk)


def new_names(kept: Case, absorbed: Case) -> list[str]:
    """The other case's name and aliases that the kept case does not have."""
    held = {fold_name(name) for name in _names(kept.subject)}
    return list({fold_name(n): n for n in _names(absorbed.subject) if fold_name(n) not in held}.values())


def _names(subject: Subject) -> list[str]:
    return [subject.name, *subject.aliases.order_by("pk").values_list("name", flat=True)]


def _bring_details(user: User, merge: Merge) -> dict[str, Any]:
    kept, absorbed = merge.case, merge.absorbed
    changes: dict[str, Any] = {}
    if names := new_names(kept, absorbed):
        changes["aliases"] = [*_names(kept.subject)[1:], *names]
    if born := not kept.subject.date_of_birth and absorbed.subject.date_of_birth:
        changes["date_of_birth"] = born
    if merge.was_open and absorbed.review_on and absorbed.review_on < (kept.review_on or date.max):
        changes["review_on"] = absorbed.review_on
    if changes:
        edit_case(user, kept, kept.edits, **changes)
    return {"aliases": names, "date_of_birth": born.isoformat() if born else None}


def _bring_labels(user: User, merge: Merge) -> dict[str, Any]:
    """The kept case's own type stands. Not through ``edit_case``, which would refuse a retired label."""
    kept, absorbed = Case.objects.get(pk=merge.case_id), merge.absorbed
    tags = list(absorbed.tags.exclude(pk__in=kept.tags.all()).values_list("pk", flat=True))
    case_type = None if kept.case_type_id else absorbed.case_type_id
    if tags or case_type:
        former = details_of(kept)
        kept.tags.add(*tags)
        kept.case_type_id, kept.edits = kept.case_type_id or case_type, kept.edits + 1
        kept.save(update_fields=["case_type", "edits"])
        record_former_details(user, kept, former)
    return {"tags": tags, "case_type": case_type}


def _copy_parties_and_dates(merge: Merge) -> None:
    """Copy each one unless the kept case already says all that it does."""
    kept, absorbed, copies = merge.case, merge.absorbed, dict[int | None, Party]()
    held = list(kept.parties.filter(ended_on=None))
    for party in absorbed.parties.filter(ended_on=None).order_by("pk"):
        same = (
            each
            for each in held
            if (each.kind, fold_name(each.name)) == (party.kind, fold_name(party.name))
            and fold_name(party.details) in ("", fold_name(each.details))
            and not (party.safety_plan_id and each.safety_plan_id)
        )
        own = {name: getattr(party, name) for name in ("author_id", "kind", "name", "details")}
        copies[party.pk] = next(same, None) or Party.objects.create(case=kept, brought_by=merge, **own)
        if plan := party.safety_plan:
            _copy_safety_plan(merge, plan, copies[party.pk])
    dates = {(d.kind, d.date, fold_name(d.text), d.party) for d in kept.key_dates.filter(ended_on=None)}
    for each in absorbed.key_dates.filter(ended_on=None):
        concerned = copies.get(each.party_id)
        if (each.kind, each.date, fold_name(each.text), concerned) not in dates:
            own = {name: getattr(each, name) for name in ("author_id", "kind", "date", "text")}
            KeyDate.objects.create(case=kept, brought_by=merge, party=concerned, **own)


def _copy_safety_plan(merge: Merge, plan: SafetyPlan, party: Party) -> None:
    own = {
        name: getattr(plan, name) for name in (*CONTENT, "author", "created_at", "concern", "covers_until")
    }
    party.safety_plan = SafetyPlan.objects.create(case=merge.case, party=party, brought_by=merge, **own)
    party.save(update_fields=["safety_plan"])


def _move_files(merge: Merge) -> list[tuple[int, int, int]]:
    """Move files to the reports that now count. Returns each one's id, and its former case and report."""
    replaced = dict(merge.duplicates)
    for original, displaced, copy in merge.carried.values_list("original", "displaced", "copy"):
        replaced[original] = replaced[displaced] = copy
    corrections = merge.absorbed.reports.exclude(corrects=None).order_by("-pk")
    for corrected, correction in corrections.values_list("corrects", "pk"):
        replaced[corrected] = replaced.get(correction)
    files = Attachment.objects.filter(case__in=(merge.case_id, merge.absorbed_id)).exclude(report=None)
    moved = [each for each in files.values_list("pk", "case", "report") if replaced.get(each[2])]
    for pk, _, report_id in moved:
        files.filter(pk=pk).update(case=merge.case, report=replaced[report_id])
    return moved


def _move_documents(documents: QuerySet[SourceDocument], target: Case) -> list[int]:
    moved = list(documents.values_list("pk", flat=True))
    Attachment.objects.filter(document__in=documents).update(case=target)
    documents.update(case=target)
    return moved


def _entered_for_the_other(merge: Merge) -> QuerySet[SourceDocument]:
    """The documents entered since a merge whose facts have all gone back. One with a note stays with it."""
    since = merge.case.documents.filter(created_at__gte=merge.created_at, note=None)
    gone, left = (case.reports.filter(withdrawn=None) for case in (merge.absorbed, merge.case))
    return SourceDocument.objects.filter(pk__in=since.filter(reports__in=gone).exclude(reports__in=left))


def _move_links(which: Q, source: Case, target: Case) -> list[int]:
    """Move links from one case to another. One that would double a link, or tie a case to itself, stays."""
    moved = []
    for link in Link.objects.filter(which, Q(case=source) | Q(other=source)):
        far_end = link.other_id if link.case_id == source.pk else link.case_id
        ends = dict(zip(("case", "other"), sorted((target.pk, far_end)), strict=True))
        if far_end != target.pk and not Link.objects.filter(kind=link.kind, **ends).exists():
            Link.objects.filter(pk=link.pk).update(**ends)
            moved.append(link.pk)
    return moved
