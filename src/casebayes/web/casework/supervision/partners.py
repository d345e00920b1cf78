"""Partners whose brief rested on a report that has since been corrected or withdrawn."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from casebayes.web.cases.models import Case, Disclosure, Report
from casebayes.web.casework.people.merge import with_merged
from casebayes.web.casework.people.merge_plan import replacement_ids
from casebayes.web.casework.people.models import Merge
from casebayes.web.casework.supervision.models import PartnerTold
from casebayes.web.core.access import among, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import one_of, writing


@dataclass(frozen=True)
class Misinformed:
    """A brief, and the reports in it of whose withdrawal its recipient has not been told."""

    disclosure: Disclosure
    reports: list[Report]


def briefed_on(report: Report) -> QuerySet[Disclosure]:
    """The briefs that rested on a report, or on another telling of it that has been merged in."""
    tellings = [
        pk for pk, now in replacement_ids(Case.objects.filter(pk=report.case_id)).items() if now == report.pk
    ]
    links = Disclosure.reports.through.objects.filter(report__in=[report.pk, *tellings])
    return Disclosure.objects.filter(pk__in=links.values("disclosure")).order_by("pk")


def to_tell(cases: QuerySet[Case], most: int | None = None) -> list[Misinformed]:
    """The briefs that rested on a report since withdrawn, whose recipient is yet to be told. Oldest first."""
    links = (
        untold(*merged_reports(cases))
        .filter(among(cases, "disclosure__case"))
        .select_related("disclosure__case__subject", "report")
        .order_by("disclosure", "report")
    )
    found: dict[int, Misinformed] = {}
    for link in links:
        if link.disclosure_id not in found and len(found) == most:
            break
        found.setdefault(link.disclosure_id, Misinformed(link.disclosure, [])).reports.append(link.report)
    return list(found.values())


def mark_told(user: User, disclosure: Disclosure, report_ids: list[int]) -> None:
    """Note that a brief's recipient has been told about these reports. Any others stay listed."""
    with writing():
        case = workable_case(user, disclosure.case_id)
        owed = [each for each in to_tell(Case.objects.filter(pk=case.pk)) if each.disclosure == disclosure]
        reports = [report for each in owed for report in each.reports if report.pk in report_ids]
        PartnerTold.objects.bulk_create(
            PartnerTold(case=case, author=user, disclosure=disclosure, report=report) for report in reports
        )
        if reports:
            record(user, "brief.tell_partner", case, disclosure=disclosure, reports=reports)


def untold(upheld: frozenset[int], fallen: frozenset[int]) -> QuerySet[Any]:
    """Links from a brief to a report of whose withdrawal its recipient is yet to be told.

    The arguments are from ``merged_reports``.
    """
    # Few reports are withdrawn, so they are the quickest way to the briefs.
    withdrawn = Report.with_staged.filter(withdrawn__isnull=False).values("pk")
    told = PartnerTold.objects.filter(disclosure=OuterRef("disclosure"), report=OuterRef("report"))
    return Disclosure.reports.through.objects.filter(
        Q(report__in=withdrawn) | Q(report__in=one_of(fallen)), ~Q(report__in=one_of(upheld)), ~Exists(told)
    )


def merged_reports_on(case_ids: Collection[int] | None) -> tuple[frozenset[int], frozenset[int]]:
    """``merged_reports`` for these cases, or for all. It reads only merges that can bear on their briefs."""
    merges = Merge.objects.all()
    if case_ids is not None:
        merges = merges.filter(Q(case__in=one_of(case_ids)) | Q(absorbed__in=one_of(case_ids)))
    if merged := {pk for pair in merges.values_list("case", "absorbed") for pk in pair}:
        briefs = Disclosure.objects.filter(case__in=one_of(merged))
        if briefed := set(briefs.values_list("case", flat=True)):
            return merged_reports(with_merged(Case.objects.filter(pk__in=one_of(briefed))))
    return frozenset(), frozenset()


def merged_reports(cases: QuerySet[Case]) -> tuple[frozenset[int], frozenset[int]]:
    """The briefed reports that a merge has replaced: those whose last stand-in stands, and the others.

    A brief stays true for as long as that one stands.
    """
    if not (tellings := replacement_ids(cases)):
        return frozenset(), frozenset()
    links = Disclosure.reports.through.objects.filter(report__in=one_of(tellings))
    briefed = frozenset(links.values_list("report", flat=True))
    stand_ins = Report.with_staged.filter(pk__in=one_of(tellings[pk] for pk in briefed))
    standing = set(stand_ins.filter(withdrawn=None).values_list("pk", flat=True))
    upheld = frozenset(pk for pk in briefed if tellings[pk] in standing)
    return upheld, briefed - upheld
