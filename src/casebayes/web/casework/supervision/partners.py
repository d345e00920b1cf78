"""Partners whose brief rested on a report that has since been corrected or withdrawn."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from casebayes.web.cases.models import Case, Disclosure, Report
from casebayes.web.casework.people.merge_plan import replacement_ids
from casebayes.web.casework.supervision.models import PartnerTold
from casebayes.web.core.access import among, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, writing


@dataclass(frozen=True)
class Misinformed:
    """A brief, and the reports in it of whose withdrawal its recipient has not been told."""

    disclosure: Disclosure
    reports: list[Report]


def briefed_on(report: Report) -> QuerySet[Disclosure]:
    """The briefs that rested on a report, or on another telling of it that has been merged in."""
    tellings = [
        pk for pk, now in _tellings(Case.objects.filter(pk=report.case_id)).items() if now == report.pk
    ]
    links = Disclosure.reports.through.objects.filter(report__in=[report.pk, *tellings])
    return Disclosure.objects.filter(pk__in=links.values("disclosure")).order_by("pk")


def to_tell(cases: QuerySet[Case], most: int | None = None) -> list[Misinformed]:
    """The briefs that rested on a report since withdrawn, whose recipient is yet to be told. Oldest first."""
    tellings = _tellings(cases)
    withdrawn = Report.with_staged.filter(withdrawn__isnull=False).values_list("pk", flat=True)
    fallen = {pk for some in chunks(list(tellings.values())) for pk in withdrawn.filter(pk__in=some)}
    told = PartnerTold.objects.filter(disclosure=OuterRef("disclosure"), report=OuterRef("report"))
    # Few reports are withdrawn, so they are the quickest way to the briefs.
    links = (
        Disclosure.reports.through.objects.filter(
            Q(report__in=withdrawn) | Q(report__in=[pk for pk, now in tellings.items() if now in fallen])
        )
        .filter(among(cases, "disclosure__case"), ~Exists(told))
        .select_related("disclosure__case__subject", "report")
        .order_by("disclosure", "report")
    )
    found: dict[int, Misinformed] = {}
    for link in links:
        if link.report_id in tellings and tellings[link.report_id] not in fallen:
            continue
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


def _tellings(cases: QuerySet[Case]) -> dict[int, int]:
    """Each merged report's last stand-in. A brief stays true for as long as that one stands."""
    following = replacement_ids(cases)

    def last(pk: int) -> int:
        while pk in following:
            pk = following[pk]
        return pk

    return {pk: last(pk) for pk in following}
