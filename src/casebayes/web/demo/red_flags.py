"""A unit that keeps up with its work: only the stories' latest red flags and rises still wait."""

from django.db.models import Q

from casebayes.web.cases.models import ReasonKind, ReasonRecord
from casebayes.web.demo.dates import days_ago, morning_of

_UNREAD, _WAITING_DAYS = ("STORY-1", "STORY-4", "SUPER-1"), 2
_USUAL = "Checked with the source, and told a supervisor. The plan stands."
_OUTCOMES = {
    "STORY-1": "Told the venue’s manager, who has changed the barriers and briefed the staff.",
    "STORY-2": "Traced to one untested caller. No licence or purchase is on record.",
    "STORY-5": "Warned the officer, and moved her parking space.",
    "STORY-6": "Reported as a breach. Erin has been told, and the prison now checks his post.",
}


def deal_with_all_but_the_latest() -> None:
    raised = ReasonRecord.objects.filter(kind__in=(ReasonKind.RED_FLAG, ReasonKind.SHARP_RISE))
    waits = Q(case__reference__in=_UNREAD, report__recorded__gte=days_ago(_WAITING_DAYS))
    records = list(raised.exclude(waits).select_related("case", "report"))
    for each in records:
        assert each.report
        each.dealt_at = morning_of(each.report.recorded)
        each.dealt_by_id, each.outcome = each.case.owner_id, _OUTCOMES.get(each.case.reference, _USUAL)
        each.since = min(each.since, each.report.recorded)
    ReasonRecord.objects.bulk_update(records, ["dealt_at", "dealt_by", "outcome", "since"])
