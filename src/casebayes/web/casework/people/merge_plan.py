"""Which of one case's reports a merge adds to another, and which pairs may be one report held twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from casebayes.evidence import read_reports
from casebayes.web.cases.models import CONTENT_FIELDS, Case, Handling, Report
from casebayes.web.cases.services.duplicates import with_identity
from casebayes.web.cases.services.frames import read_fields, rows_frame
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.people.models import CarriedReport, Merge
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import among
from casebayes.web.core.database import LONGEST_TEXT

_BETWEEN_NOTES = "\n\n"


@dataclass(frozen=True)
class ReportPair:
    """A report of the case to close, and one of the kept case that tells of the same event."""

    incoming: Report
    held: Report
    is_identical: bool
    """They are the same report by the rule in ``duplicates``. Otherwise only a person can tell."""
    incoming_is_better: bool

    @property
    def ids(self) -> tuple[int, int]:
        return self.incoming.pk, self.held.pk

    def combined(self) -> Report | None:
        """The more credible telling, unsaved, with both notes and the stricter handling.

        It is ``None`` if the kept case's report says all that already.
        """
        best, other = (self.incoming, self.held) if self.incoming_is_better else (self.held, self.incoming)
        one = _copy(best)
        one.origin, one.nature = best.origin or other.origin, best.nature or other.nature
        notes = [best.note] if self.is_identical else dict.fromkeys([self.held.note, self.incoming.note])
        one.note = _BETWEEN_NOTES.join(filter(None, notes))
        if other.handling == Handling.CONDITIONS:
            one.handling = other.handling
        return one if any(getattr(one, name) != getattr(self.held, name) for name in CONTENT_FIELDS) else None


@dataclass(frozen=True)
class MergePlan:
    """The standing rows of the case to close, by what a merge would do with them."""

    unpaired: list[Report]
    pairs: list[ReportPair]
    left_behind: list[Report]
    """Overrides, watches, options and adjustments. They were chosen for half of the picture."""


def is_evidence(report: Report) -> bool:
    """Whether a row tells of the person, rather than of how the team handles the case."""
    is_management = report.signal in (*SPELL_SIGNALS, "override", "option")
    return not is_management and not report.signal.startswith(("watch:", "adjust:", "innocent:"))


def plan_merge(kept: Case, absorbed: Case) -> MergePlan:
    """Pair off reports of one event, the most alike first, unless they name different origins.

    Each report pairs once, so two like events on a case stay two.
    """
    standing = Report.objects.filter(case__in=(kept.pk, absorbed.pk), withdrawn=None)
    reports = list(standing.exclude(signal__in=SPELL_SIGNALS).order_by("pk"))
    hashes = with_identity(read_fields(standing, CONTENT_FIELDS).with_columns(case_id=pl.lit(kept.pk)))
    event, content = (dict(hashes.select("sequence", name).iter_rows()) for name in ("event", "content"))
    weight = _credibilities(kept) | _credibilities(absorbed)
    held: dict[int, list[Report]] = defaultdict(list)
    for report in reports:
        if report.case_id == kept.pk and report.pk in event:
            held[event[report.pk]].append(report)
    incoming = [report for report in reports if report.case_id == absorbed.pk and report.pk in event]

    def is_identical(one: Report, other: Report) -> bool:
        return bool(content[one.pk] == content[other.pk])

    tests: list[Callable[[Report, Report], bool]] = [
        is_identical,
        lambda one, other: _notes_fit(one, other) and one.origin.casefold() == other.origin.casefold(),
        lambda one, other: _notes_fit(one, other) and not (one.origin and other.origin),
    ]
    waiting, pairs = list(filter(is_evidence, incoming)), []
    for test in tests:
        unpaired = []
        for report in waiting:
            alike = held[event[report.pk]]
            if twin := next((each for each in alike if test(report, each)), None):
                alike.remove(twin)
                is_better = weight[report.pk] > weight[twin.pk]
                pairs.append(ReportPair(report, twin, is_identical(report, twin), is_better))
            else:
                unpaired.append(report)
        waiting = unpaired
    pairs.sort(key=lambda pair: (pair.is_identical, pair.incoming.date, pair.ids))
    return MergePlan(waiting, pairs, [report for report in incoming if not is_evidence(report)])


def copies_on(case: Case, reports: Sequence[Report]) -> list[Report]:
    """Unsaved copies. They are recorded today, so the case as known on earlier days does not change."""
    taken = set(case.reports.exclude(key="").values_list("key", flat=True))
    copies = list(map(_copy, reports))
    for copy in copies:
        copy.case, copy.key = case, "" if copy.key in taken else copy.key
    return copies


def replacement_ids(cases: QuerySet[Case]) -> dict[int, int]:
    """For each report that a merge has replaced or found twice, the id of the one that counts for it."""
    merges = Merge.objects.filter(among(cases) | among(cases, "absorbed"))
    if not (duplicates := list(merges.values_list("undone_at", "duplicates"))):
        return {}
    following = dict(pair for undone_at, pairs in duplicates if not undone_at for pair in pairs)
    carried = CarriedReport.objects.filter(merge__in=merges)
    standing = carried.filter(merge__undone_at=None)
    following.update(standing.values_list("original", "copy"))
    following.update(standing.exclude(displaced=None).values_list("displaced", "copy"))
    restored = carried.filter(displaced__corrections__isnull=False)
    following.update(restored.values_list("displaced", "displaced__corrections"))

    def last(pk: int) -> int:
        while pk in following:
            pk = following[pk]
        return pk

    return {pk: last(pk) for pk in following}


def _copy(report: Report) -> Report:
    fields = {name: getattr(report, name) for name in (*CONTENT_FIELDS, "key", "author_id")}
    return Report(recorded=timezone.localdate(), **fields)


def _notes_fit(one: Report, other: Report) -> bool:
    return len(one.note + _BETWEEN_NOTES + other.note) <= LONGEST_TEXT


def _credibilities(case: Case) -> dict[int, float]:
    rows = read_reports(rows_frame(case), live_version(case.model_id).definition).rows
    return dict(zip(map(int, rows["sequence"]), rows["credibility"].tolist(), strict=True))
