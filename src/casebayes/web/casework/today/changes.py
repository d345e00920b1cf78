"""What has changed on a user's cases since they last looked, and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl
from django.db.models import F, FilteredRelation, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.assessment.findings import Change
from casebayes.reporting.quantities import counted, out_of
from casebayes.web.cases.attention import Reason
from casebayes.web.cases.models import Case, LastLook, Report
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.cases.services.wording import report_words
from casebayes.web.casework.caseload.listing import CaseRow, only_open
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import writing

UNSEEN_WINDOW = timedelta(days=7)
"""How far back to look on a case that the user has never seen."""
DRIFT_WORTH_SHOWING = 1.25
_REPORTS_NAMED = 3
_WITHDRAWALS = ("report.withdraw", "report.correct")
_OPENING = "case.open"
_OTHER_ACTS = {
    _OPENING: "The case was opened.",
    "case.reopen": "The case was reopened.",
    "concern.set": "The level of concern was set.",
    "document.add": "A document was added.",
    "note.add": "A note was added.",
    "plan.set": "The plan was revised.",
    "decision.add": "A decision was recorded.",
    "dissent.add": "Dissent was recorded.",
}


@dataclass(frozen=True)
class TodayRow(CaseRow):
    reasons: list[Reason]


@dataclass(frozen=True)
class News:
    """What has happened on a case since a user's last look."""

    change: Change | None
    arrivals: list[str]
    more_arrivals: int
    acts: Counter[str]
    """By the audit log's name for each, since a row records only the day of its withdrawal."""
    new_version: bool

    @property
    def withdrawals(self) -> int:
        return sum(self.acts[name] for name in _WITHDRAWALS)

    @property
    def by_time(self) -> str:
        return _direction(self.change.risk_then, self.change.time) if self.change else ""

    @property
    def by_evidence(self) -> str:
        return (
            _direction(self.change.risk_then + self.change.time, self.change.evidence) if self.change else ""
        )

    @property
    def sentences(self) -> list[str]:
        found = []
        if self.arrivals:
            more = [f"and {self.more_arrivals:,} more"] if self.more_arrivals else []
            found.append(f"New: {'; '.join(self.arrivals + more)}.")
        if self.withdrawals:
            found.append(f"{counted(self.withdrawals, 'report')} withdrawn or corrected.")
        found += [words for name, words in _OTHER_ACTS.items() if self.acts[name]]
        if self.change and (self.by_time or self.by_evidence):
            found.append(self._movement(self.change))
        return found

    def _movement(self, change: Change) -> str:
        cause = " with time alone"
        if self.by_evidence and self.new_version:
            cause = " under a new model version"
        elif self.by_evidence:
            cause = "" if self.arrivals or self.withdrawals else " with silence under a watch"
        way = "rose" if change.time + change.evidence > 0 else "fell"
        return f"The figure {way} from {out_of(change.risk_then)}{cause}."


def _direction(start: float, step: float) -> str:
    end = min(max(start + step, 0), 1)
    if abs(step) <= 0.05 * min(start, end) or out_of(min(start, 1)) == out_of(end):
        return ""
    return "Rose" if step > 0 else "Fell"


def changed_cases(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    """The open ones that were changed since the user's last look, or whose figure has drifted.

    The greatest rise comes first or, in shadow mode, the latest change. A case that the user has never
    seen counts if it has had a row recorded lately, which imported history has not.
    """
    start = timezone.now() - UNSEEN_WINDOW
    first_day = timezone.localdate(start)
    is_news = Q(opened_on__gte=first_day) | Q(last_recorded__gte=first_day)
    changed = Q(changed_at__gt=F("look__at")) | (Q(look__at=None, changed_at__gt=start) & is_news)
    order = F("changed_at").desc()
    if not figures_hidden(user):
        changed |= Q(risk__gt=F("look__risk") * DRIFT_WORTH_SHOWING)
        changed |= Q(risk__lt=F("look__risk") / DRIFT_WORTH_SHOWING)
        order = (Coalesce("risk_at_large", "risk") - Coalesce("look__risk", 0.0)).desc(nulls_first=True)
    looked = only_open(cases).alias(look=FilteredRelation("looks", condition=Q(looks__user=user)))
    # Named first, because a filter that joined the looks itself would drop the cases never seen.
    return looked.alias(changed=changed).filter(changed=True).order_by(order, "pk")


def news_of(user: User, rows: Sequence[TodayRow], *, with_figures: bool) -> dict[int, News]:
    """What has changed on each case since the user last looked at it, by case id."""
    seen = LastLook.objects.filter(user=user, case__in=[row.case.pk for row in rows])
    looks, news = {look.case_id: look for look in seen}, dict[int, News]()
    for model_id in {row.case.model_id for row in rows}:
        news |= _under_one_model([row for row in rows if row.case.model_id == model_id], looks, with_figures)
    return news


def mark_seen(user: User, case_ids: Sequence[int], shown_at: datetime) -> None:
    """Note a look at those of the cases that have not changed since the page was drawn."""
    with writing():
        cases = visible_cases(user).filter(pk__in=case_ids, changed_at__lte=shown_at)
        looks = [LastLook(user=user, case_id=pk, risk=risk) for pk, risk in cases.values_list("pk", "risk")]
        LastLook.objects.bulk_create(
            looks, update_conflicts=True, unique_fields=["user", "case"], update_fields=["at", "risk"]
        )
        record(user, "case.mark_seen", [look.case_id for look in looks])


def _under_one_model(rows: list[TodayRow], looks: dict[int, LastLook], with_figures: bool) -> dict[int, News]:
    now, version = timezone.now(), live_version(rows[0].case.model_id)
    since = {
        row.case.pk: looks[row.case.pk].at if row.case.pk in looks else now - UNSEEN_WINDOW for row in rows
    }
    days = {pk: min(timezone.localdate(at), timezone.localdate()) for pk, at in since.items()}
    reports = Report.objects.annotate(arrived=Coalesce("batch__published_at", "created_at"))
    earliest = min(since.values())
    late = reports.filter(case__in=since, arrived__gt=earliest).order_by("-date", "-pk")
    read = late.values_list("case", "pk", "signal", "value", "withdrawn", "arrived")
    arrivals = [each[:-1] for each in read if each[-1] > since[each[0]]]
    logged = Entry.objects.filter(
        case_id__in=since, at__gt=earliest, action__in=[*_WITHDRAWALS, *_OTHER_ACTS]
    )
    acts = [
        (case, act)
        for case, act, at in logged.values_list("case_id", "action", "at")
        if case and at > since[case]
    ]
    figured = {row.case.pk: str(row.case.pk) for row in rows if with_figures and row.case.risk is not None}
    changes = _changes(frame_for(figured), version, days, [pk for _, pk, *_ in arrivals]) if figured else {}
    live_since, news = version.activations.latest("pk"), {}
    for row in rows:
        pk, told = row.case.pk, {each.report[1] for each in row.reasons if each.report and each.means_act_now}
        standing = [
            (signal, value)
            for case, report, signal, value, withdrawn in arrivals
            if case == pk and not withdrawn and signal not in SPELL_SIGNALS and report not in told
        ]
        # What was seen must not be crowded out by what was ruled out.
        standing.sort(key=lambda each: each[1] in ("no", "0"))
        named = list(Counter(standing).items())[:_REPORTS_NAMED]
        labels = [
            report_words(*each, version.definition) + f" ({count:,} reports)" * (count > 1)
            for each, count in named
        ]
        done = Counter(action for case, action in acts if case == pk)
        if row.case.created_at <= since[pk]:
            del done[_OPENING]
        change, look = changes.get(pk), looks.get(pk)
        if change and look and look.risk is not None:
            change = _from_what_was_seen(change, look.risk)
        news[pk] = News(
            change,
            labels,
            len(standing) - sum(count for _, count in named),
            done,
            version.number > 1 and live_since.date >= days[pk],
        )
    return news


def _changes(
    frame: pl.DataFrame, version: ModelVersion, days: dict[int, date], late: list[int]
) -> dict[int, Change]:
    """The library counts in days, so a row that came after the look is passed off as the next day's."""
    looked = pl.col("case").replace_strict({str(pk): day for pk, day in days.items()}, return_dtype=pl.Date)
    next_day = pl.max_horizontal("recorded", looked + timedelta(days=1))
    frame = frame.with_columns(
        recorded=pl.when(pl.col("sequence").is_in(late)).then(next_day).otherwise("recorded")
    )
    assessment = assess_rows(frame, version, timezone.localdate())
    return {
        int(case): change
        for day in set(days.values())
        for case, change in assessment.changes(day).items()
        if days[int(case)] == day
    }


def _from_what_was_seen(change: Change, seen: float) -> Change:
    """Start from the figure that the user saw, which a withdrawal or a new version may have moved since."""
    now = change.risk_then + change.time + change.evidence
    time = min(change.time * seen / change.risk_then, 1 - seen) if change.risk_then else change.time
    return replace(change, risk_then=seen, time=time, evidence=now - seen - time)
