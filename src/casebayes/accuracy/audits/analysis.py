"""The whole audit of a score: overall, against other ratings, by group and by period."""

from dataclasses import dataclass

from casebayes.accuracy.audits.comparison import Comparison, compare_ratings
from casebayes.accuracy.audits.disparity import (
    Gap,
    GroupPerformance,
    WidestGap,
    compare_group,
    gaps_between,
    widest_gaps,
)
from casebayes.accuracy.audits.sample import Sample
from casebayes.accuracy.calibration import Banding
from casebayes.accuracy.cutoffs import (
    CarriedCutoff,
    CurvePoint,
    NetBenefit,
    best_score,
    carry,
    curve_points,
    decision_curve,
)
from casebayes.accuracy.performance import Performance, measure
from casebayes.accuracy.roc import Roc
from casebayes.accuracy.scales import Score
from casebayes.errors import InputError, quote, suggest
from casebayes.kernels import Bools

_CURVE_STEPS = 100


@dataclass(frozen=True)
class Provenance:
    """What was read. ``blanks`` counts the blank cells of each column that had any."""

    source: str
    outcome: str
    rows: int
    rows_left_out: int
    blanks: dict[str, int]
    fractional_weights: bool


@dataclass(frozen=True, kw_only=True)
class Intervened(Performance):
    periods: dict[str, Performance]


@dataclass(frozen=True, kw_only=True)
class AuditFindings(Performance):
    """Where some people got an intervention, only ``intervened`` includes them.

    ``threshold`` is the one stated, or else the best cut-off. ``drift`` sets the latest period against
    all earlier ones together. Each group's ``gaps`` are from ``reference_group``.
    """

    score: str
    read: Provenance
    lower_is_riskier: bool
    probabilities: bool
    threshold: Score | None
    threshold_is_best: bool
    base_rate: float | None
    miss_cost: float | None
    at_base_rate: CarriedCutoff | None
    best_cutoff: CarriedCutoff | None
    cutoffs: tuple[CurvePoint, ...]
    curve: tuple[CurvePoint, ...]
    decision_curve: tuple[NetBenefit, ...]
    comparison: Comparison | None
    groups: dict[str, GroupPerformance]
    reference_group: str | None
    gaps: dict[str, WidestGap]
    periods: dict[str, Performance]
    drift: dict[str, Gap]
    intervened: Intervened | None


def run_audit(
    whole: Sample,
    read: Provenance,
    *,
    threshold: Score | None = None,
    base_rate: float | None = None,
    miss_cost: float | None = None,
    reference_group: str | None = None,
    intervened: Bools | None = None,
) -> AuditFindings:
    sample = whole if intervened is None else whole.where(~intervened)
    rating, roc = sample.ratings[0], sample.roc()
    scale = rating.scale
    best = best_score(roc, base_rate, miss_cost)
    cutoff = best if threshold is None else scale.inward(threshold)
    banding = Banding.of(roc, scale, rating.probabilities)
    groups, reference_group = _groups(sample, roc, banding, cutoff, reference_group)
    periods = _periods(sample, banding, cutoff)
    return AuditFindings(
        **vars(measure(roc, banding, cutoff)),
        score=rating.name,
        read=read,
        lower_is_riskier=scale.lower_is_riskier,
        probabilities=rating.probabilities,
        threshold=None if cutoff is None else scale.outward(cutoff),
        threshold_is_best=threshold is None and best is not None,
        base_rate=base_rate,
        miss_cost=miss_cost,
        at_base_rate=carry(roc, scale, cutoff, base_rate, miss_cost),
        best_cutoff=carry(roc, scale, best, base_rate, miss_cost),
        cutoffs=curve_points(roc, scale, roc.levels(banding.floors)),
        curve=curve_points(roc, scale, roc.outline(_CURVE_STEPS)),
        decision_curve=decision_curve(roc, rating.probabilities, cutoff, base_rate),
        comparison=compare_ratings(sample, base_rate, miss_cost) if len(sample.ratings) > 1 else None,
        groups=groups,
        reference_group=reference_group,
        gaps=widest_gaps(groups) if groups else {},
        periods=periods,
        drift=_drift(sample, periods, banding, cutoff),
        intervened=None if intervened is None else _intervened(whole.where(intervened), cutoff),
    )


def _groups(
    sample: Sample, everyone: Roc, banding: Banding, cutoff: float | None, reference: str | None
) -> tuple[dict[str, GroupPerformance], str | None]:
    rocs = sample.rocs_by(sample.groups)
    names = sorted(rocs, key=lambda name: (-rocs[name].people, name))
    if reference is not None:
        named = [name for name in names if name.casefold() == reference.strip().casefold()]
        if not named:
            raise InputError(
                f"There is no group {quote(reference)} to compare with: {suggest(reference, names)}"
            )
        reference = named[0]
    if sample.groups is None or not names:
        return {}, None
    reference = reference or names[0]
    # People whose group is blank are neither members nor known non-members.
    known = sample.where(sample.groups.codes < len(sample.groups.names))
    labelled = everyone if known is sample else known.roc()
    measured = {name: measure(rocs[name], banding, cutoff) for name in names}
    return {
        name: compare_group(measured[name], measured[reference], rocs[name], labelled) for name in names
    }, reference


def _periods(sample: Sample, banding: Banding, cutoff: float | None) -> dict[str, Performance]:
    return {name: measure(roc, banding, cutoff) for name, roc in sample.rocs_by(sample.periods).items()}


def _drift(
    sample: Sample, periods: dict[str, Performance], banding: Banding, cutoff: float | None
) -> dict[str, Gap]:
    if sample.periods is None or len(periods) < 2:
        return {}
    latest = list(periods)[-1]
    earlier = sample.where(sample.periods.codes < sample.periods.names.index(latest))
    return gaps_between(periods[latest], measure(earlier.roc(), banding, cutoff))


def _intervened(sample: Sample, cutoff: float | None) -> Intervened:
    rating, roc = sample.ratings[0], sample.roc()
    banding = Banding.of(roc, rating.scale, rating.probabilities)
    return Intervened(**vars(measure(roc, banding, cutoff)), periods=_periods(sample, banding, cutoff))
