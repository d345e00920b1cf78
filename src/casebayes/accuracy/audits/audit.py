"""The audit of any risk instrument, from a table of its scores and what followed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from casebayes import checks
from casebayes.accuracy.audits.analysis import (
    Intervened,
    SampleOrigin,
    among_intervened,
    by_group,
    by_period,
    drift_of,
)
from casebayes.accuracy.audits.comparison import RatingComparison, compare_ratings
from casebayes.accuracy.audits.disparity import (
    Gap,
    GroupPerformance,
    WidestGap,
    widest_gaps,
)
from casebayes.accuracy.audits.reading import AuditLayout, Period, read_sample
from casebayes.accuracy.audits.report.audit import audit_document
from casebayes.accuracy.audits.report.wording import audit_summary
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
from casebayes.accuracy.figures import Four
from casebayes.accuracy.performance import Performance, measure
from casebayes.accuracy.scales import Score
from casebayes.accuracy.stakes import cost_of_a_miss
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.reporting.result import Result, plain
from casebayes.reporting.text import printable
from casebayes.tables import ReadOptions, Source

_CURVE_STEPS = 100


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Result, Performance):
    """Whether a score works, and for whom. As a frame: a row for everyone, each group and each period.

    Where some people got an intervention, only ``intervened`` includes them. ``threshold`` is the one
    stated, or else the best cut-off. ``drift`` sets the latest period against all earlier ones together.
    Each group's ``gaps`` are from ``reference_group``.
    """

    score: str
    read: SampleOrigin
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
    comparison: RatingComparison | None
    groups: dict[str, GroupPerformance]
    reference_group: str | None
    gaps: dict[str, WidestGap]
    periods: dict[str, Performance]
    drift: dict[str, Gap]
    intervened: Intervened | None

    summary = audit_summary
    to_document = audit_document

    def _rows(self) -> list[dict[str, Any]]:
        overall = Performance(**{name: getattr(self, name) for name in Performance.__dataclass_fields__})
        splits: dict[str, Any] = {"all": {"all": overall}, "group": self.groups, "period": self.periods}
        if self.intervened:
            splits["intervened"] = {"all": self.intervened, **self.intervened.periods}
        return [
            {"split": split, "name": name, **plain(part)}
            for split, parts in splits.items()
            for name, part in parts.items()
        ]


def audit(
    source: Annotated[Source, params.TABLE],
    score: Annotated[
        str,
        Param("COL", "The score to audit. Higher means riskier.").on_form(
            "Score", "The instrument’s score or rating."
        ),
    ],
    outcome: Annotated[
        str, Param("COL", "Whether the outcome followed.").on_form("Outcome", "Whether the harm followed.")
    ],
    *,
    threshold: Annotated[
        float | str | None,
        Param("X", "A score at or above this is flagged.", str).on_form(
            "Threshold", "A score at or above this is flagged."
        ),
    ] = None,
    group: Annotated[
        str | Sequence[str] | None,
        Param("COL", "Compare groups. Repeat it to cross several columns.", params.NAMES).on_form(
            "Group", "Tick several to cross them."
        ),
    ] = None,
    reference_group: Annotated[
        str | None,
        Param("NAME", "Measure gaps from this group, and not the largest.").on_form(
            "Group to compare the others with", "By default, the largest."
        ),
    ] = None,
    weight: Annotated[
        str | None, params.WEIGHT.on_form("Number of people", "If a row stands for several.")
    ] = None,
    compare: Annotated[
        str | Sequence[str] | None,
        Param("COL", "Another rating of the same people. Repeatable.", params.NAMES).on_form(
            "Other ratings to compare", "Such as an unaided judgement of the same people."
        ),
    ] = None,
    base_rate: Annotated[float | None, params.OWN_BASE_RATE] = None,
    miss_cost: Annotated[float | None, params.MISS_COST] = None,
    utilities: Annotated[Four | None, params.UTILITIES] = None,
    date: Annotated[
        str | None,
        Param("COL", "When each score was given, to show drift.").on_form(
            "Date", "To see whether it has drifted."
        ),
    ] = None,
    period: Annotated[Period, Param("", "How to split the dates.").on_form("Split time by")] = "year",
    intervened: Annotated[
        str | None,
        Param("COL", "Who got an intervention. They are shown apart.").on_form(
            "Got an intervention", "A yes or no column. Those people are shown apart."
        ),
    ] = None,
    positive: Annotated[str | None, params.POSITIVE] = None,
    levels: Annotated[
        Sequence[str],
        Param(
            "A,B,C", "The words of a rating, least risky first.", str, lambda text: printable(text).split(",")
        ).on_form("Ratings in words", "Least risky first, such as: low, medium, high."),
    ] = (),
    lower_is_riskier: Annotated[
        bool, Param("", "Read --score the other way round.").on_form("A lower score is riskier")
    ] = False,
    options: ReadOptions | None = None,
) -> Audit:
    """Judge a score against what followed.

    Parameters
    ----------
    source
        A file, an upload, or a Polars or pandas frame, with a row for each person.
    score, outcome
        Headings. Scores that all lie from 0 to 1 are also judged as probabilities.
    threshold
        A score at or above it is flagged. By default it is the best cut-off, if costs are given.
        For scores from 0 to 1, or from 0 to 100, it may be a percentage such as ``"60%"``.
    group, reference_group
        One heading, or several to cross; and the group to measure gaps from, by default the largest.
    weight
        The heading of a column that says how many people each row stands for.
    compare
        Headings of other ratings of the same people.
    base_rate, miss_cost, utilities
        The base rate where the score will be used, and the costs, as for `threshold`.
    date, period
        The heading of a column of dates, to split by month, quarter or year.
    intervened
        The heading of a yes/no column. Those rows are shown apart and kept out of every other figure.
    positive
        The word that marks the outcome, if the column is not yes/no, true/false or 1/0.
    levels
        The words of a rating, least risky first.
    lower_is_riskier
        Read ``score`` the other way round, flagging at or below the threshold.

    Examples
    --------
    >>> import polars as pl
    >>> people = pl.DataFrame({"rating": [1, 2, 2, 3], "harm": [0, 0, 1, 1]})
    >>> audit(people, "rating", "harm").auc
    0.875
    """
    if base_rate is not None:
        checks.rate("base_rate", base_rate)
    miss_cost = cost_of_a_miss(miss_cost, utilities)
    if miss_cost is not None and base_rate is None:
        checks.refuse(
            "base_rate", "the best cut-off depends on it, and a sample's is seldom yours; give it too"
        )
    layout = AuditLayout(
        score=score,
        outcome=outcome,
        compare=_several(compare),
        groups=_several(group),
        weight=weight,
        date=date,
        period=period,
        intervened=intervened,
        positive=positive,
        levels=[level.strip() for level in _several(levels)],
        lower_is_riskier=lower_is_riskier,
    )
    whole, treated, read = read_sample(source, layout, options)
    sample = whole if treated is None else whole.where(~treated)
    rating, roc = sample.ratings[0], sample.roc()
    scale = rating.scale
    best = best_score(roc, base_rate, miss_cost)
    cutoff = best if threshold is None else scale.inward(threshold, whole.ratings[0].scores)
    banding = Banding.of(roc, scale, rating.probabilities)
    groups, reference_group = by_group(sample, roc, banding, cutoff, reference_group)
    periods = by_period(sample, banding, cutoff)
    return Audit(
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
        drift=drift_of(sample, periods, banding, cutoff),
        intervened=None if treated is None else among_intervened(whole.where(treated), cutoff),
    )


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
