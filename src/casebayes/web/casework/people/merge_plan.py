"""Which of one case's reports a merge adds to another, so that what both hold counts once."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.evidence import read_reports
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.people.models import CarriedReport, Merge
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import among

_COPIED = (
    *("date", "signal", "value", "grade", "credibility", "origin", "coverage"),
    *("handling", "nature", "note", "key", "author_id"),
)


@dataclass
class Carriage:
    new: list[Report] = field(default_factory=list)
    better: list[tuple[Report, Report]] = field(default_factory=list)
    """A duplicate, and the kept case's less credible telling, which it replaces."""
    duplicates: list[tuple[Report, Report]] = field(default_factory=list)
    left: list[Report] = field(default_factory=list)
    """Overrides, watches, options and adjustments. They were chosen for half of the picture."""


def is_evidence(report: Report) -> bool:
    handling = report.signal in (*SPELL_SIGNALS, "override", "option")
    return not handling and not report.signal.startswith(("watch:", "adjust:", "innocent:"))


def plan_carriage(kept: Case, absorbed: Case) -> Carriage:
    """Pair off reports with one date, signal and value, unless they name different origins.

    Each report pairs once, so two like events on a case stay two.
    """
    carriage, weight = Carriage(), _credibilities(kept) | _credibilities(absorbed)
    held: dict[tuple[object, ...], list[Report]] = defaultdict(list)
    for report in kept.reports.filter(withdrawn=None).order_by("pk"):
        held[_content(report)].append(report)
    waiting: list[Report] = []
    for report in absorbed.reports.filter(withdrawn=None).exclude(signal__in=SPELL_SIGNALS).order_by("pk"):
        (waiting if is_evidence(report) else carriage.left).append(report)
    for exactly in (True, False):
        unpaired = []
        for report in waiting:
            alike = held[_content(report)]
            twin = next((each for each in alike if _origins_agree(report, each, exactly)), None)
            if twin is None:
                unpaired.append(report)
                continue
            alike.remove(twin)
            (carriage.better if weight[report.pk] > weight[twin.pk] else carriage.duplicates).append(
                (report, twin)
            )
        waiting = unpaired
    carriage.new = waiting
    return carriage


def copies_on(case: Case, reports: list[Report]) -> list[Report]:
    """Unsaved copies. They are recorded today, so the case as known on earlier days does not change."""
    taken = set(case.reports.exclude(key="").values_list("key", flat=True))
    return [
        Report(
            case=case,
            recorded=timezone.localdate(),
            **{name: getattr(report, name) for name in _COPIED}
            | ({"key": ""} if report.key in taken else {}),
        )
        for report in reports
    ]


def stand_ins(cases: QuerySet[Case]) -> dict[int, int]:
    """For each report that merging has put another telling in place of, the id of that telling."""
    merges = Merge.objects.filter(among(cases) | among(cases, "absorbed"))
    if not (duplicates := list(merges.values_list("undone_at", "duplicates"))):
        return {}
    found = dict(pair for undone_at, pairs in duplicates if not undone_at for pair in pairs)
    carried = CarriedReport.objects.filter(merge__in=merges)
    standing = carried.filter(merge__undone_at=None)
    found.update(standing.values_list("original", "copy"))
    found.update(standing.exclude(displaced=None).values_list("displaced", "copy"))
    restored = carried.filter(displaced__corrections__isnull=False)
    found.update(restored.values_list("displaced", "displaced__corrections"))
    return found


def _content(report: Report) -> tuple[object, ...]:
    try:
        return report.date, report.signal, float(report.value)
    except ValueError:
        return report.date, report.signal, report.value


def _origins_agree(one: Report, other: Report, exactly: bool) -> bool:
    return one.origin.casefold() == other.origin.casefold() if exactly else not (one.origin and other.origin)


def _credibilities(case: Case) -> dict[int, float]:
    rows = read_reports(rows_frame(case), live_version(case.model_id).definition).rows
    return dict(zip(map(int, rows["sequence"]), rows["credibility"].tolist(), strict=True))
