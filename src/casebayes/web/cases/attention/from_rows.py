"""The reasons that a case's rows raise: red flags, a release, doubts about an override, and a sharp rise.

They are found each time that a case is assessed. A row is news for the model's ``recent_days`` from its
date or its recording, whichever is later, so imported history raises nothing. What is raised then stays.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Q, QuerySet
from django.utils import timezone

from casebayes.assessment.assess import Assessment
from casebayes.assessment.findings import CaseResult, Flag, FlagKind
from casebayes.assessment.red_flags import red_flag_positions
from casebayes.assessment.report.labels import flag_prompt, flag_text
from casebayes.errors import InputError
from casebayes.evidence import Histories
from casebayes.reporting.quantities import out_of
from casebayes.web.cases.attention.reason import DAYS_OF_NOTICE
from casebayes.web.cases.models import Case, ReasonKind, ReasonRecord, Report, Review, Status
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import frame_for, report_id
from casebayes.web.cases.services.wording import report_words
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.database import chunks, writing

RISE_FACTOR, RISE_DAYS = 2, 14
_ADVERSE_FACTOR = 1.05
"""A report that raises the model's own figure by less is not called adverse."""
_OVERRIDE_FLAGS = (FlagKind.OVERTAKEN_OVERRIDE, FlagKind.CONTRADICTED_OVERRIDE)
_IS_OVERRIDE = pl.col("signal") == "override"


@dataclass(frozen=True)
class AssessedRows:
    """Open cases as they were assessed today. Each is named by its id."""

    frame: pl.DataFrame
    version: ModelVersion
    assessment: Assessment
    results: dict[int, CaseResult]

    @property
    def today(self) -> date:
        return self.assessment.as_of

    @cached_property
    def news(self) -> pl.DataFrame:
        """The standing rows that are recent, with their ``position`` in the frame."""
        earliest = self.today - timedelta(days=self.version.definition.flags.recent_days)
        is_recent = pl.max_horizontal("date", "recorded") >= earliest
        return self.frame.with_row_index("position").filter(is_recent, pl.col("withdrawn").is_null())

    @cached_property
    def overrides(self) -> dict[int, int]:
        """By case, the id of the latest override that stands."""
        standing = self.frame.filter(_IS_OVERRIDE, pl.col("withdrawn").is_null()).sort("date", "sequence")
        return {int(case): pk for case, pk in standing.select("case", "sequence").iter_rows()}

    def words_for(self, row: dict[str, Any]) -> str:
        return report_words(row["signal"], row["value"] or "", self.version.definition)


def find_reasons(rows: AssessedRows) -> list[ReasonRecord]:
    """Unsaved records, of which ``store_reasons`` keeps those that are new."""
    return [*_red_flags(rows), *_from_results(rows), *_adverse_since_override(rows), *_sharp_rises(rows)]


def store_reasons(found: list[ReasonRecord], case_ids: Collection[int], today: date) -> None:
    """Inside ``writing()``, for cases that have not changed since they were assessed."""
    wanted = set(case_ids)
    found = [each for each in found if each.case_id in wanted]
    ahead = {(each.case_id, each.identity) for each in found}
    waiting = ReasonRecord.objects.filter(case__in=case_ids, dealt_at=None)
    releases = waiting.filter(kind=ReasonKind.KEY_DATE, since__gt=today).values_list("pk", "case", "identity")
    if called_off := [pk for pk, *which in releases if tuple(which) not in ahead]:
        ReasonRecord.objects.filter(pk__in=called_off).delete()
    for doubt in waiting.filter(kind=ReasonKind.OVERRIDE):
        _settle_if_overridden_again(doubt)
    ReasonRecord.objects.bulk_create(found, ignore_conflicts=True)


def raise_on_closed(cases: QuerySet[Case]) -> None:
    """A closed case keeps its figure, so is not assessed again. A report on it can still be a red flag."""
    owed = Review.objects.filter(cause=Review.Cause.REPORT_ON_CLOSED, done_at=None)
    returned = cases.filter(status=Status.CLOSED, pk__in=owed.values("case"))
    for pk, model_id in returned.values_list("pk", "model"):
        frame, version = frame_for({pk: str(pk)}), live_version(model_id)
        with suppress(InputError):  # Its rows cannot be read, and the review that is owed must do.
            found = list(
                _red_flags(
                    AssessedRows(frame, version, assess_rows(frame, version, timezone.localdate()), {})
                )
            )
            with writing():
                if Case.objects.filter(pk=pk).exists():
                    ReasonRecord.objects.bulk_create(found, ignore_conflicts=True)


def _settle_if_overridden_again(doubt: ReasonRecord) -> None:
    """A fresh override answers the doubts before it. A correction of an old one's wording does not."""
    later = Q(case=doubt.case_id, signal="override", pk__gt=doubt.report_id, withdrawn=None, corrects=None)
    if fresh := Report.objects.filter(later).order_by("pk").first():
        doubt.dealt_at, doubt.dealt_by_id, doubt.outcome = (
            fresh.created_at,
            fresh.author_id,
            "A new override.",
        )
        doubt.save()


def _red_flags(rows: AssessedRows) -> Iterator[ReasonRecord]:
    """One for each report, so that a second threat is not hidden by the review of the first."""
    if rows.news.is_empty():
        return
    ((reports, views),) = rows.assessment.views()
    is_news_of_one = np.isin(rows.news["position"].to_numpy(), red_flag_positions(Histories(reports, views)))
    flagged = rows.news.filter(is_news_of_one)
    for row in flagged.filter(~pl.col("sequence").is_in(_copies_among(flagged["sequence"]))).iter_rows(
        named=True
    ):
        prompt = flag_prompt(Flag(FlagKind.RED_FLAG, row["date"], row["signal"]), rows.version.definition)
        words = f"{rows.words_for(row)}. {prompt}" if prompt else rows.words_for(row)
        yield _about_row(ReasonKind.RED_FLAG, row, words)


def _copies_among(report_ids: pl.Series) -> list[int]:
    """A merge's plain copies of standing reports. They are no news: the originals' reasons follow."""
    copies = Report.objects.filter(
        carried_from__isnull=False, carried_from__displaced=None, carried_from__original__withdrawn=None
    )
    return [
        pk
        for some in chunks(report_ids.to_list())
        for pk in copies.filter(pk__in=some).values_list("pk", flat=True)
    ]


def _from_results(rows: AssessedRows) -> Iterator[ReasonRecord]:
    model, notice = rows.version.definition, rows.today + timedelta(days=DAYS_OF_NOTICE)
    for pk, result in rows.results.items():
        if (release := result.release_date) and release <= notice:
            # The identity is that of a key date for the same release, which so is listed once.
            yield _record(pk, ReasonKind.KEY_DATE, f"release:{release}", "Due to be released", release)
        for flag in result.flags:
            if flag.kind == FlagKind.RESTRAINT_IN_DOUBT:
                identity = f"{flag.date}:{flag.signal}"[:100]
                yield _record(pk, ReasonKind.RESTRAINT_IN_DOUBT, identity, flag_text(flag, model), rows.today)
            elif flag.kind in _OVERRIDE_FLAGS:
                identity, words = f"{flag.kind}:{rows.overrides[pk]}", flag_text(flag, model)
                yield _record(pk, ReasonKind.OVERRIDE, identity, words, rows.today, rows.overrides[pk])


def _adverse_since_override(rows: AssessedRows) -> Iterator[ReasonRecord]:
    """An override can be so sure that nothing moves it, so reports are judged by the model's own figure."""
    for pk, override in rows.overrides.items():
        of_case = pl.col("case") == str(pk)
        later = rows.news.filter(of_case, ~_IS_OVERRIDE, pl.col("sequence") > override)
        if later.is_empty():
            continue
        frame = rows.frame.filter(of_case, ~_IS_OVERRIDE)
        own = assess_rows(frame, rows.version, rows.today)
        if not (risk := own[str(pk)].risk):
            continue
        adverse = [
            report_id(frame, each.row)
            for each in own.explain(str(pk), interval=False).reports
            if each.risk_without is not None and risk > _ADVERSE_FACTOR * each.risk_without
        ]
        for row in later.filter(pl.col("sequence").is_in(adverse)).iter_rows(named=True):
            yield _about_row(ReasonKind.OVERRIDE, row, f"Reported since the override: {rows.words_for(row)}")


def _sharp_rises(rows: AssessedRows) -> Iterator[ReasonRecord]:
    """The figure with and without what has been recorded lately, and since any rise that was raised before.

    What a case was opened with is no rise, and nor is a new model version or a rise that stays below
    the figure of a new case.
    """
    blank = rows.assessment.no_evidence_risk
    high = [str(pk) for pk, result in rows.results.items() if result.ranking_risk > blank]
    is_fresh = (pl.col("recorded") > rows.today - timedelta(days=RISE_DAYS)) & (
        pl.col("recorded") > pl.col("recorded").min().over("case")
    )
    frame = rows.frame.filter(pl.col("case").is_in(high), pl.col("withdrawn").is_null())
    frame = frame.with_columns(fresh=is_fresh & ~_IS_OVERRIDE).filter(pl.col("fresh").any().over("case"))
    if frame.is_empty():
        return
    raised = ReasonRecord.objects.filter(
        kind=ReasonKind.SHARP_RISE, case__in=frame["case"].unique().cast(int), report__withdrawn=None
    )
    known = {str(case): report for case, report in raised.order_by("pk").values_list("case", "report")}
    last_known = pl.col("case").replace_strict(known, default=0, return_dtype=pl.Int64)
    frame = frame.with_columns(fresh=pl.col("fresh") & (pl.col("sequence") > last_known))
    latest = frame.filter("fresh").group_by("case").agg(pl.col("sequence").max())
    if latest.is_empty():
        return
    earlier = frame.filter(~pl.col("fresh"), pl.col("case").is_in(latest["case"].implode())).drop("fresh")
    before = assess_rows(earlier, rows.version, rows.today)
    for case, report in latest.iter_rows():
        then, now = before[case].ranking_risk if case in before else 0, rows.results[int(case)].ranking_risk
        if then and now >= RISE_FACTOR * then:
            words = f"New reports took the figure from {out_of(then)} to {out_of(now)}"
            yield _record(int(case), ReasonKind.SHARP_RISE, report, words, rows.today, report)


def _about_row(kind: ReasonKind, row: dict[str, Any], words: str) -> ReasonRecord:
    return _record(int(row["case"]), kind, row["sequence"], words, row["date"], row["sequence"])


def _record(
    case_id: int, kind: ReasonKind, identity: object, words: str, since: date, report: int | None = None
) -> ReasonRecord:
    return ReasonRecord(
        case_id=case_id, kind=kind, identity=str(identity), words=words, since=since, report_id=report
    )
