"""Merging two cases about one person, and undoing it. Reports are copied and withdrawn, never moved."""

from collections.abc import Collection, Sequence

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Case, Report, Status
from casebayes.web.cases.services import estimates, storage
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.services.lifecycle import change_status
from casebayes.web.casework.people.merge_plan import copies_on, is_evidence, plan_merge
from casebayes.web.casework.people.merge_records import bring_records, return_records
from casebayes.web.casework.people.models import CarriedReport, Merge
from casebayes.web.casework.search.indexing import forget
from casebayes.web.core.access import SUPERVISORS, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, require_reason, writing

# These stay on a case whoever may see it later, so they name no other case.
_HIGHER_CONCERN = "The level of a case that was merged into this one."
_MERGED = "Merged into another case."
_DISPLACED = "A merged case held this report too, and the two were combined."
_UNDONE = "A merge was undone."


def require_mergeable(kept: Case, absorbed: Case) -> None:
    problems = [
        (kept == absorbed, "that is this case; name another"),
        (kept.is_closed, "this case is closed; reopen it, or merge from the other case"),
        (absorbed.merged_into_id, "that case has been merged already"),
        (absorbed.absorbed.exists(), "that case has taken in another; merge from that case instead"),
        (kept.model_id != absorbed.model_id, "the cases use different models; link them instead"),
        (kept.team_id != absorbed.team_id, "the cases are in different teams; move one first"),
        (kept.restricted != absorbed.restricted, "only one of the cases is restricted; restrict both first"),
        (
            not absorbed.is_closed and absorbed.rulings.filter(lifted_at=None).exists(),
            "an option is pinned or forbidden on that case; merge from there, or lift the ruling first",
        ),
    ]
    if faults := [Fault("other", problem) for holds, problem in problems if holds]:
        raise InputError("Nothing was merged:", faults)


def merge_cases(
    user: User, kept: Case, absorbed: Case, reason: str, same: Collection[tuple[int, int]] | None = None
) -> Merge:
    """Add what ``absorbed`` holds to ``kept``, and close it.

    ``same`` has the ``ids`` of the pairs in ``plan_merge`` that are one report; by default, the identical
    pairs. Both reports of any other pair are kept.
    """
    SUPERVISORS.require(user)
    reason = require_reason(reason)
    with writing():
        kept, absorbed = workable_case(user, kept.pk), workable_case(user, absorbed.pk)
        require_mergeable(kept, absorbed)
        plan = plan_merge(kept, absorbed)
        chosen = {pair.ids for pair in plan.pairs if pair.is_identical} if same is None else set(same)
        if chosen - {pair.ids for pair in plan.pairs}:
            problem = "some of these are no longer a pair, since reports have changed; look at them again"
            raise InputError("Nothing was merged:", [Fault("same", problem)])
        added = [*plan.unpaired, *(pair.incoming for pair in plan.pairs if pair.ids not in chosen)]
        combined = [(pair, pair.combined()) for pair in plan.pairs if pair.ids in chosen]
        merge = Merge.objects.create(
            case=kept, absorbed=absorbed, author=user, reason=reason, was_open=not absorbed.is_closed
        )
        _carry(merge, kept, [(report, report, None) for report in sorted(added, key=lambda each: each.pk)])
        _carry(merge, kept, [(pair.incoming, one, pair.held) for pair, one in combined if one])
        _withdraw(user, [pair.held.pk for pair, one in combined if one], _DISPLACED)
        merge.last_report = kept.reports.aggregate(last=Max("pk"))["last"]
        merge.duplicates = [pair.ids for pair, one in combined if not one]
        merge.brought = bring_records(user, merge)
        merge.save()
        if merge.was_open and (absorbed.concern or 0) > (kept.concern or 0) and not kept.is_closed:
            set_concern(user, kept, absorbed.concern or 0, _HIGHER_CONCERN)
        if merge.was_open:
            change_status(user, absorbed, Status.CLOSED, _MERGED, timezone.localdate())
        absorbed.closures.filter(answered_at=None).update(
            answered_at=timezone.now(), answered_by=user, answer=_MERGED
        )
        _both(merge).filter(pk=absorbed.pk).update(merged_into=kept)
        storage.note_change(_both(merge))
        record(user, "case.merge", [kept.pk, absorbed.pk], merge=merge, reports=len(added))
    estimates.refresh_after_write(_both(merge))
    return merge


def added_since(merge: Merge) -> list[Report]:
    """The evidence that reached the kept case after the merge. It could be about either person."""
    since = merge.case.reports.filter(pk__gt=merge.last_report, withdrawn=None).order_by("date", "pk")
    placed = _corrections_of_older(merge)
    return [report for report in since if is_evidence(report) and report.pk not in placed]


def undo_merge(user: User, merge: Merge, reason: str, returned: Collection[int] = ()) -> None:
    """Separate two merged cases. Reports added since stay, except the ids ``returned`` to the other."""
    SUPERVISORS.require(user)
    reason = require_reason(reason)
    with writing():
        kept, absorbed = workable_case(user, merge.case_id), workable_case(user, merge.absorbed_id)
        standing = kept.merges.filter(undone_at=None)
        if not standing.filter(pk=merge.pk).exists():
            raise InputError("This merge has been undone already.")
        if standing.filter(pk__gt=merge.pk).exists():
            raise InputError("Another case was merged in after this one. Undo that merge first.")
        going = [report for report in added_since(merge) if report.pk in returned]
        if len(going) != len(set(returned)):
            raise InputError(
                "Nothing was changed:", [Fault("returned", "choose among the reports added since the merge")]
            )
        _both(merge).update(merged_into=None)
        if merge.was_open:
            change_status(user, absorbed, Status.OPEN, _UNDONE, timezone.localdate())
        return_records(merge, _unmerge_reports(user, merge, going))
        standing.filter(pk=merge.pk).update(undone_at=timezone.now(), undone_by=user, undo_reason=reason)
        storage.note_change(_both(merge))
        record(user, "case.unmerge", [kept.pk, absorbed.pk], merge=merge, returned=going)
    estimates.refresh_after_write(_both(merge))
    merge.refresh_from_db()


def with_merged(cases: QuerySet[Case]) -> QuerySet[Case]:
    """These cases, and all that are merged with them."""
    kept = Case.objects.filter(Q(pk__in=cases) | Q(pk__in=cases.values("merged_into")))
    return Case.objects.filter(Q(pk__in=kept) | Q(merged_into__in=kept))


def merged_with(case: Case) -> list[int]:
    """The ids of a case and of all that are merged with it."""
    kept = [case.pk, case.merged_into_id or case.pk]
    return list(Case.objects.filter(Q(pk__in=kept) | Q(merged_into__in=kept)).values_list("pk", flat=True))


def blank_copies(case_ids: Sequence[int]) -> None:
    """Before erasing cases, take their words out of the withdrawn rows that undone merges left elsewhere."""
    for merge in Merge.objects.filter(absorbed__in=case_ids).exclude(case__in=case_ids):
        theirs = {pk for pair in merge.carried.values_list("original", "copy") for pk in pair}
        for pk, corrected in (
            merge.case.reports.exclude(corrects=None).order_by("pk").values_list("pk", "corrects")
        ):
            if corrected in theirs:
                theirs.add(pk)
        for some in chunks(sorted(theirs)):
            rows = merge.case.reports.filter(pk__in=some).exclude(withdrawn=None)
            rows.update(note="", origin="", key="", withdrawal_reason=_UNDONE)
        forget(merge.case_id)


def _unmerge_reports(user: User, merge: Merge, going: list[Report]) -> dict[int, Report]:
    """Take the copies off the kept case. What was corrected or withdrawn meanwhile holds for the other.

    Returns the report that takes the place of each, by its id.
    """
    latest = _descendants(merge)
    changed = [(carried, now) for carried, now in latest if now.withdrawn or now.pk != carried.copy_id]
    for carried, _ in changed:
        _withdraw(user, [carried.original_id], carried.copy.withdrawal_reason)
    going = [*going, *(now for _, now in changed if not now.withdrawn)]
    restored = [carried.displaced for carried, now in latest if carried.displaced and not now.withdrawn]
    successors = {}
    for displaced, again in zip(restored, copies_on(merge.case, restored), strict=True):
        again.corrects = displaced
        again.save()
        successors[displaced.pk] = again
    _withdraw(user, [*(now.pk for _, now in latest), *(report.pk for report in going)], _UNDONE)
    copies = _carry(merge, merge.absorbed, [(report, report, None) for report in going])
    if going:
        storage.note_arrivals([merge.absorbed_id])
    successors |= {report.pk: copy for report, copy in zip(going, copies, strict=True)}
    for carried, now in latest:
        successors[carried.original_id] = successors.get(now.pk, carried.original)
        # A report that both cases held could be about either person, so its newer files stay.
        successors[now.pk] = successors.get(carried.displaced_id or carried.original_id, now)
    return successors


def _descendants(merge: Merge) -> list[tuple[CarriedReport, Report]]:
    """Each carried report, with its copy or else the copy's last correction."""
    corrections = {report.corrects_id: report for report in merge.case.reports.exclude(corrects=None)}
    found = []
    for carried in merge.carried.filter(copy__case=merge.case_id).select_related(
        "copy", "displaced", "original"
    ):
        report = carried.copy
        while report.pk in corrections:
            report = corrections[report.pk]
        found.append((carried, report))
    return found


def _corrections_of_older(merge: Merge) -> set[int]:
    found: set[int] = set()
    for pk, corrected in (
        merge.case.reports.exclude(corrects=None).order_by("pk").values_list("pk", "corrects")
    ):
        if corrected <= merge.last_report or corrected in found:
            found.add(pk)
    return found


def _carry(merge: Merge, to: Case, reports: Sequence[tuple[Report, Report, Report | None]]) -> list[Report]:
    """Copy reports to a case. Each comes as the original, what the copy is to say, and what it displaces."""
    copies = Report.objects.bulk_create(copies_on(to, [content for _, content, _ in reports]))
    CarriedReport.objects.bulk_create(
        CarriedReport(merge=merge, original=original, copy=copy, displaced=displaced)
        for (original, _, displaced), copy in zip(reports, copies, strict=True)
    )
    return copies


def _withdraw(user: User, ids: Sequence[int], reason: str) -> None:
    for some in chunks(ids):
        Report.objects.filter(pk__in=some, withdrawn=None).update(
            withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=reason
        )


def _both(merge: Merge) -> QuerySet[Case]:
    return Case.objects.filter(pk__in=(merge.case_id, merge.absorbed_id))
