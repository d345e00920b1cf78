"""When to look at a case again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np

from casebayes.assessment.findings import CaseResult, FlagKind
from casebayes.decision.losses import best_of, option_totals
from casebayes.decision.policy import Policy
from casebayes.decision.replay import cohorts_in
from casebayes.evidence import Histories
from casebayes.evidence.circumstances import Schedule
from casebayes.evidence.rows import date_of, first_day_of, period_of
from casebayes.inference import Engine, schedule_for
from casebayes.inference.dynamics import stretches_of
from casebayes.inference.exponential import transition_matrix
from casebayes.kernels import Floats

DAYS_BEFORE_RELEASE = 14
DAYS_BEFORE_KEY_DATE = 3
DAYS_WHEN_URGENT = 3

ReviewReason = Literal[
    "routine",
    "advice_changes",
    "risk_builds",
    "evidence_stale",
    "override_contradicted",
    "release_due",
    "key_date",
    "urgent",
    "review_set",
]


@dataclass(frozen=True, slots=True)
class NextReview:
    by: date
    reason: ReviewReason
    option: str | None = None
    """What the advice becomes then, if that is the reason."""


def next_review(
    engine: Engine, history: Histories, result: CaseResult, belief: Floats, policy: Policy, option: str
) -> NextReview:
    """The first date on which, with no news, there is a reason to look. ``option`` is today's advice."""
    as_of, flags = date_of(int(history.views["as_of"][0])), [flag.kind for flag in result.flags]
    if FlagKind.CONTRADICTED_OVERRIDE in flags or FlagKind.OVERTAKEN_OVERRIDE in flags:
        return NextReview(as_of, "override_contradicted")
    reviews = [NextReview(as_of + timedelta(policy.review_days), "routine")]
    if result.release_date:
        reviews.append(
            NextReview(max(result.release_date - timedelta(DAYS_BEFORE_RELEASE), as_of), "release_due")
        )
    if FlagKind.STALE in flags:
        reviews.append(NextReview(as_of, "evidence_stale"))
    elif result.last_evidence:
        stale_on = result.last_evidence + timedelta(engine.model.flags.stale_days + 1)
        if stale_on > as_of:  # Otherwise a watch is keeping the evidence fresh.
            reviews.append(NextReview(stale_on, "evidence_stale"))

    belief = belief.reshape(engine.prior.shape)
    schedule = schedule_for(engine, belief, history.circumstances.outlooks.distinct[0], policy.review_days)
    for days, risk in enumerate(_risk_by_day(engine, belief, schedule, policy.review_days - 1), 1):
        if risk >= policy.review_risk:
            reviews.append(NextReview(as_of + timedelta(days), "risk_builds"))
            break
    reviews += _changes_of_advice(history, policy, option)
    return min(reviews, key=lambda review: review.by)


def deadlines(
    history: Histories, key_dates: Iterable[date], review_by: date | None, *, urgent: bool
) -> Iterator[NextReview]:
    """The dates that no figure can put off. Each planned circumstance counts as a key date."""
    as_of, circumstances = date_of(int(history.views["as_of"][0])), history.circumstances
    if urgent:
        yield NextReview(as_of + timedelta(DAYS_WHEN_URGENT), "urgent")
    planned = map(date_of, circumstances.rows["day"][circumstances.is_plan].tolist())
    if coming := [each for each in (*key_dates, *planned) if each >= as_of]:
        yield NextReview(max(min(coming) - timedelta(DAYS_BEFORE_KEY_DATE), as_of), "key_date")
    if review_by:
        yield NextReview(max(review_by, as_of), "review_set")


def _risk_by_day(engine: Engine, belief: Floats, schedule: Schedule, days: int) -> Iterator[float]:
    masses, cells = belief[:, None], len(engine.cells)
    masses = np.pad(masses, ((0, 0), (0, 0), (0, len(engine.dynamics.harms))))
    for circumstances, length in stretches_of(schedule, days):
        a_day = transition_matrix(engine.dynamics.until_incident(circumstances), 1)
        for _ in range(int(length)):
            masses = masses @ a_day
            yield float(masses[..., cells:].sum())


def _changes_of_advice(history: Histories, policy: Policy, option: str) -> Iterator[NextReview]:
    """The periods at whose start the case, assessed on the same rows, would get other advice."""
    today, length = int(history.views["as_of"][0]), history.reports.model.period_days
    starts = np.arange(first_day_of(period_of(today, length) + 1, length), today + policy.review_days, length)
    views = np.repeat(history.views, len(starts))
    views["as_of"] = views["until"] = starts
    for cohort in cohorts_in(history.reports, views, policy.horizon_days) if len(starts) else ():
        for place, losses in zip(cohort.places, option_totals(cohort, policy), strict=True):
            if (then := list(policy.options)[best_of(losses)]) != option:
                yield NextReview(date_of(int(starts[place])), "advice_changes", then)
