"""Partners whose brief rested on a report that has since been corrected or withdrawn."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from casebayes.web.access import workable_case
from casebayes.web.accounts.models import User
from casebayes.web.auditlog.chain import record
from casebayes.web.cases.models import Case, Disclosure, Report
from casebayes.web.database import writing
from casebayes.web.people.models import CarriedReport
from casebayes.web.supervision.models import PartnerTold


@dataclass(frozen=True)
class Misinformed:
    """A brief, and the reports in it of whose withdrawal its recipient has not been told."""

    disclosure: Disclosure
    reports: list[Report]


def briefed_on(report: Report) -> QuerySet[Disclosure]:
    """The briefs that rested on a report, under this case or one since merged into it."""
    originals = CarriedReport.objects.filter(copy=report, merge__undone_at=None).values("original")
    links = Disclosure.reports.through.objects.filter(Q(report=report) | Q(report__in=originals))
    return Disclosure.objects.filter(pk__in=links.values("disclosure")).order_by("pk")


def to_tell(cases: QuerySet[Case], most: int | None = None) -> list[Misinformed]:
    """The oldest brief first."""
    # A merge may put a better telling in a report's place, which leaves the brief true.
    still_told = CarriedReport.objects.filter(displaced__isnull=False).filter(
        Q(copy__withdrawn=None)
        | Q(displaced__corrections__isnull=False, displaced__corrections__withdrawn=None)
    )
    fell_after_merge = CarriedReport.objects.filter(
        merge__undone_at=None, copy__withdrawn__isnull=False
    ).exclude(copy__in=still_told.values("displaced"))
    told = PartnerTold.objects.filter(disclosure=OuterRef("disclosure"), report=OuterRef("report"))
    links = (
        Disclosure.reports.through.objects.filter(disclosure__in=Disclosure.objects.filter(case__in=cases))
        .filter(Q(report__withdrawn__isnull=False) | Q(report__in=fell_after_merge.values("original")))
        .exclude(report__in=still_told.values("displaced"))
        .filter(~Exists(told))
        .select_related("disclosure__case__subject", "report")
        .order_by("disclosure", "report")
    )
    found: dict[int, Misinformed] = {}
    for link in links.iterator():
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
