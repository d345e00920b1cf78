"""The reports that tell one story, and withdrawing them together."""

from collections.abc import Collection

from casebayes.errors import Fault, InputError
from casebayes.evidence import read_reports
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.cases.services.repeats import tell_repeats_apart
from casebayes.web.cases.services.reports import store_withdrawal
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import writing

MOST_RETELLINGS = 100


def retellings_of(report: Report) -> list[Report]:
    """The other standing reports with its signal, value and origin, the nearest in date first."""
    alike = report.case.reports.filter(signal=report.signal, value=report.value, withdrawn=None)
    if not report.origin or not (others := list(alike.exclude(pk=report.pk).exclude(origin=""))):
        return []
    # The library says which spellings are one origin, and which stand for none.
    reports = read_reports(rows_frame(report.case), live_version(report.case.model_id).definition)
    tell_repeats_apart(reports)
    rows = reports.rows
    origins = dict(zip(map(int, rows["sequence"]), rows["origin"].tolist(), strict=True))
    same = [each for each in others if origins[report.pk] and origins.get(each.pk) == origins[report.pk]]
    return sorted(same, key=lambda each: (abs(each.date - report.date), each.pk))[:MOST_RETELLINGS]


def withdraw_with_retellings(user: User, report: Report, reason: str, retellings: Collection[int]) -> None:
    """Withdraw a report and those of its retellings that have these ids: all, or none."""
    chosen = [each for each in retellings_of(report) if each.pk in retellings] if retellings else []
    if len(chosen) != len(set(retellings)):
        problem = "choose among the retellings that still stand"
        raise InputError("Nothing was withdrawn:", [Fault("retellings", problem)])
    with writing():
        for each in (report, *chosen):
            store_withdrawal(user, each, reason)
    refresh_after_write(Case.objects.filter(pk=report.case_id))
