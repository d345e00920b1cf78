"""What has changed on a user's cases since they last looked, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl
from django.db.models import F, FilteredRelation, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.assessment.findings import Change
from casebayes.assessment.report.labels import report_label, report_meaning, signal_label
from casebayes.model import Model
from casebayes.reporting.quantities import frequency, pair_total
from casebayes.web.cases.models import Case, LastLook, Report
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.casework.caseload.listing import CaseRow, only_open, rows_for
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing

UNSEEN_WINDOW = timedelta(days=7)
"""How far back to look on a case that the user has never seen."""
DRIFT_WORTH_SHOWING = 1.25
_REPORTS_NAMED = 3


@dataclass(frozen=True)
class Moved:
    row: CaseRow
    since: datetime
    seen: bool
    change: Change | None
    arrivals: list[str]
    more_arrivals: int
    withdrawals: int
    new_version: bool

    @property
    def after_time(self) -> float | None:
        return self.change.risk_then + self.change.time if self.change else None

    @property
    def total(self) -> int:
        """What the row's figures are out of: the caseload's total, or more where they are tiny."""
        now = self.row.result.risk if self.row.result else None
        then = self.change.risk_then if self.change else None
        return pair_total(then, now)

    @property
    def by_time(self) -> str:
        return _direction(self.change.risk_then, self.change.time) if self.change else ""

    @property
    def by_evidence(self) -> str:
        return _direction(self.after_time or 0, self.change.evidence) if self.change else ""


def _direction(start: float, step: float) -> str:
    end = min(max(start + step, 0), 1)
    if abs(step) <= 0.05 * min(start, end) or frequency(min(start, 1)) == frequency(end):
        return ""
    return "Rose" if step > 0 else "Fell"


def with_looks(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.alias(look=FilteredRelation("looks", condition=Q(looks__user=user)))


def has_changed() -> Q:
    """Of cases ``with_looks``: those that were changed since, or whose figure has drifted."""
    return (
        Q(changed_at__gt=Coalesce("look__at", Value(timezone.now() - UNSEEN_WINDOW)))
        | Q(risk__gt=F("look__risk") * DRIFT_WORTH_SHOWING)
        | Q(risk__lt=F("look__risk") / DRIFT_WORTH_SHOWING)
    )


def changed_cases(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    """The open ones that have changed. The greatest rise comes first."""
    rise = F("risk") - Coalesce("look__risk", 0.0)
    # Named first, because a filter that joined the looks itself would drop the cases never seen.
    changed = only_open(with_looks(user, cases)).alias(changed=has_changed()).filter(changed=True)
    return changed.order_by(rise.desc(nulls_first=True), "pk")


def explain_moves(user: User, case_ids: Sequence[int]) -> list[Moved]:
    rows = rows_for(case_ids)
    looks = {look.case_id: look for look in LastLook.objects.filter(user=user, case__in=case_ids)}
    moved: dict[int, Moved] = {}
    for model_id in {row.case.model_id for row in rows}:
        moved |= _under_one_model([row for row in rows if row.case.model_id == model_id], looks)
    return [moved[row.case.pk] for row in rows]


def mark_seen(user: User, case_ids: Sequence[int], shown_at: datetime) -> None:
    """Note a look at those of the cases that have not changed since the page was drawn."""
    with writing():
        cases = visible_cases(user).filter(pk__in=case_ids, changed_at__lte=shown_at)
        looks = [LastLook(user=user, case_id=pk, risk=risk) for pk, risk in cases.values_list("pk", "risk")]
        LastLook.objects.bulk_create(
            looks, update_conflicts=True, unique_fields=["user", "case"], update_fields=["at", "risk"]
        )
        record(user, "case.mark_seen", [look.case_id for look in looks])


def _under_one_model(rows: list[CaseRow], looks: dict[int, LastLook]) -> dict[int, Moved]:
    now, version = timezone.now(), live_version(rows[0].case.model_id)
    since = {
        row.case.pk: looks[row.case.pk].at if row.case.pk in looks else now - UNSEEN_WINDOW for row in rows
    }
    days = {pk: min(timezone.localdate(at), timezone.localdate()) for pk, at in since.items()}
    reports = Report.objects.annotate(arrived=Coalesce("batch__published_at", "created_at"))
    late = reports.filter(Q(*(Q(case=pk, arrived__gt=at) for pk, at in since.items()), _connector=Q.OR))
    arrivals = list(late.order_by("-date", "-pk").values_list("case", "pk", "signal", "value", "withdrawn"))
    frame = frame_for({row.case.pk: str(row.case.pk) for row in rows if row.case.risk is not None})
    changes = _changes(frame, version, days, [pk for _, pk, *_ in arrivals]) if len(frame) else {}
    live_since = version.activations.latest("pk")
    moved = {}
    for row in rows:
        pk, look = row.case.pk, looks.get(row.case.pk)
        standing = [each for each in arrivals if each[0] == pk and not each[4]]
        labels = [
            row_label(signal, value, version.definition)
            for _, _, signal, value, _ in standing[:_REPORTS_NAMED]
        ]
        change = changes.get(pk)
        if change and look and look.risk is not None:
            change = _from_what_was_seen(change, look.risk)
        withdrawals = len(frame.filter(pl.col("case") == str(pk), pl.col("withdrawn") >= days[pk]))
        new_version = version.number > 1 and live_since.date >= days[pk]
        moved[pk] = Moved(
            row, since[pk], bool(look), change, labels, len(standing) - len(labels), withdrawals, new_version
        )
    return moved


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


def row_label(signal: str, value: str, model: Model) -> str:
    """A row in plain words: a coded answer is spelt out, and shares are left to the case's page."""
    if "=" in value:
        return signal_label(signal, model)
    row = Report(signal=signal, value=value)
    meaning = report_meaning(row, model)
    return f"{signal_label(signal, model)}: {meaning}" if meaning else report_label(row, model)
