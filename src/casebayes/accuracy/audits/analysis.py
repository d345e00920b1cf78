"""The parts of an audit that split its people: by group, by period and by intervention."""

from dataclasses import dataclass

from casebayes.accuracy.audits.disparity import (
    Gap,
    GroupPerformance,
    compare_group,
    gaps_between,
)
from casebayes.accuracy.audits.sample import Sample
from casebayes.accuracy.calibration import Banding
from casebayes.accuracy.performance import Performance, measure
from casebayes.accuracy.roc import Roc
from casebayes.errors import InputError, quote, suggest


@dataclass(frozen=True)
class SampleOrigin:
    """What was read. ``blanks`` counts the blank cells of each column that had any."""

    source: str
    outcome: str
    rows: int
    rows_left_out: int
    blanks: dict[str, int]
    fractional_weights: bool


@dataclass(frozen=True, kw_only=True)
class Intervened(Performance):
    """The performance among those who got an intervention, overall and by period."""

    periods: dict[str, Performance]


def by_group(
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


def by_period(sample: Sample, banding: Banding, cutoff: float | None) -> dict[str, Performance]:
    return {name: measure(roc, banding, cutoff) for name, roc in sample.rocs_by(sample.periods).items()}


def drift_of(
    sample: Sample, periods: dict[str, Performance], banding: Banding, cutoff: float | None
) -> dict[str, Gap]:
    if sample.periods is None or len(periods) < 2:
        return {}
    latest = list(periods)[-1]
    earlier = sample.where(sample.periods.codes < sample.periods.names.index(latest))
    return gaps_between(periods[latest], measure(earlier.roc(), banding, cutoff))


def among_intervened(sample: Sample, cutoff: float | None) -> Intervened:
    rating, roc = sample.ratings[0], sample.roc()
    banding = Banding.of(roc, rating.scale, rating.probabilities)
    return Intervened(**vars(measure(roc, banding, cutoff)), periods=by_period(sample, banding, cutoff))
