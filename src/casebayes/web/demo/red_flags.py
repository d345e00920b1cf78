"""A unit that keeps up with its work: only the latest red flags and rises still wait for someone."""

from datetime import timedelta

from django.db.models import Q

from casebayes.web.cases.models import ReasonKind, ReasonRecord
from casebayes.web.demo.dates import days_ago, morning_of

_WAITING_DAYS = 2
_USUAL = "Checked with the source, and told a supervisor. The plan stands."
_OUTCOMES = {
    "STORY-1": "Told the venue’s manager, who has changed the barriers and briefed the staff.",
    "STORY-2": "Traced to one untested caller. No licence or purchase is on record.",
    "STORY-5": "Warned the officer, and moved her parking space.",
    "STORY-6": "Reported as a breach. Erin has been told, and the prison now checks his post.",
}


def deal_with_all_but_the_latest() -> None:
    is_old = Q(report__recorded__lt=days_ago(_WAITING_DAYS))
    raised = ReasonRecord.objects.filter(is_old, kind__in=(ReasonKind.RED_FLAG, ReasonKind.SHARP_RISE))
    records = list(raised.select_related("case", "report"))
    for each in records:
        assert each.report
        each.dealt_at = morning_of(each.report.recorded) + timedelta(hours=2)
        each.dealt_by_id, each.outcome = each.case.owner_id, _OUTCOMES.get(each.case.reference, _USUAL)
        each.since = min(each.since, each.report.recorded)
    ReasonRecord.objects.bulk_update(records, ["dealt_at", "dealt_by", "outcome", "since"])
