"""Pictures of an audit."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from casebayes.accuracy.audits.report.wording import band_words
from casebayes.accuracy.cutoffs import CurvePoint
from casebayes.accuracy.performance import Performance
from casebayes.reporting import theme
from casebayes.reporting.plots import (
    HALF,
    Whisker,
    axis,
    chart,
    guide_line,
    layer,
    lines,
    on,
    spot,
    upright,
    whiskers,
)
from casebayes.reporting.theme import Spec

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import Audit


def roc_chart(
    curves: Mapping[str, Sequence[CurvePoint]], at: Performance | None = None, width: int = HALF
) -> Spec:
    x = axis("Wrongly flagged, of those without the outcome", (0, 1), percent=True)
    y = axis("Caught, of those with the outcome", (0, 1), percent=True)
    series = {
        name: [(point.false_positive_rate or 0, point.recall or 0) for point in curve]
        for name, curve in curves.items()
    }
    layers = [guide_line((0, 0), (1, 1), x, y), lines(series, x, y, 3)]
    if at and at.false_positive_rate is not None and at.recall is not None:
        point, clear_of_the_axis = (at.false_positive_rate, at.recall), 10 if at.recall > 0.1 else -8
        layers += spot(point, "Threshold", x, y, at.false_positive_rate > 0.7, dy=clear_of_the_axis)
    return chart("Catches against flags (ROC)", layers, width, 230)


def precision_chart(found: "Audit") -> Spec:
    x = axis("Caught, of those with the outcome (recall)", (0, 1), percent=True)
    path = [(point.recall, point.precision) for point in found.curve if point.recall and point.precision]
    top = min(1.0, 1.3 * max(precision for _, precision in path))
    y = axis("Had the outcome, of those flagged", (0, top), percent=True)
    chance = found.outcome_rate or 0
    layers = [guide_line((0, chance), (1, chance), x, y), lines({"Precision": path}, x, y)]
    if found.ppv is not None and found.recall is not None:
        layers += spot((found.recall, found.ppv), "Threshold", x, y, found.recall > 0.7, dy=-8)
    return chart("How often a flag is right (precision)", layers, HALF, 230)


def calibration_chart(found: Performance) -> Spec:
    bands = found.calibration
    rows = [
        {"label": name, "x": band.predicted, "y": band.observed, "low": ends[0], "high": ends[1]}
        for name, band in zip(band_words(bands), bands, strict=True)
        if (ends := band.observed_interval)
    ]
    tops = [max(ends[1], band.predicted or 0) for band in bands if (ends := band.observed_interval)]
    top = min(1.0, 1.1 * max(tops))
    y = axis("Had the outcome", (0, top), percent=True)
    if found.brier is None:
        x, diagonal = _bands_axis(), []
    else:
        predicted = axis("Probability that the score gave", (0, top), percent=True)
        x, diagonal = on("x", predicted), [guide_line((0, 0), (top, top), predicted, y)]
    layers = [
        *diagonal,
        layer({"type": "rule", "color": theme.BLUE}, rows, x=x, y=on("low", y), y2={"field": "high"}),
        layer({"type": "point", "filled": True, "size": 55, "opacity": 1}, rows, x=x, y=on("y", y)),
    ]
    return chart("What followed each band of scores", layers)


def _bands_axis() -> Spec:
    guide = {"title": "Score, least risky first", "labelAngle": 0, "labelExpr": "split(datum.label, ' to ')"}
    return {"field": "label", "type": "ordinal", "sort": None, "axis": guide}


def group_calibration_chart(groups: Mapping[str, Performance], everyone: Performance, fewest: int) -> Spec:
    names = band_words(everyone.calibration)
    series = {
        name: [(at, band.observed or 0) for at, band in enumerate(group.calibration) if band.people >= fewest]
        for name, group in groups.items()
    }
    y = axis("Had the outcome", percent=True) | {"scale": {"zero": True}}
    drawn = lines(series, {}, y, 4)
    for row in drawn["data"]["values"]:
        row["label"] = names[row["x"]]
    drawn["encoding"]["x"] = _bands_axis() | {"scale": {"domain": names}}
    return chart("Does a score mean the same in each group?", [drawn])


def decision_chart(found: "Audit") -> Spec:
    curve = found.decision_curve
    top = 100 * curve[0].everybody
    # Stop a little after the score has nothing left to give.
    useful = [point.probability for point in curve if 100 * point.score > 0.03 * top]
    reach = min(max(1.25 * max(useful, default=0), 3 * curve[0].everybody), 0.99)
    x = axis("The least probability at which you would act", (0, reach), percent=True)
    y = axis("Net gain for each 100 people", (-0.15 * top, 1.05 * top))
    name = "Act on the score" if found.probabilities else "Act at the best cut-off"
    series = {
        name: [(point.probability, 100 * point.score) for point in curve],
        "Act on everybody": [(point.probability, 100 * point.everybody) for point in curve],
        "Act on nobody": [(0.0, 0.0), (1.0, 0.0)],
    }
    if found.threshold is not None:
        series["Act at the threshold"] = [
            (point.probability, 100 * (point.threshold or 0)) for point in curve
        ]
    own = None if found.miss_cost is None else 1 / (1 + found.miss_cost)
    marker = upright(own, "Your costs", x, own > 0.8 * reach) if own and own <= reach else []
    return chart("The gain from acting on the score", [lines(series, x, y), *marker], height=220)


def measure_chart(title: str, sets: Mapping[str, Performance], measure: str) -> Spec:
    """One figure for each group or period, with its interval."""
    figures = [Whisker(name, *part.estimate(measure), hollow=part.small) for name, part in sets.items()]
    if measure == "calibration_gap":
        reach = 1.1 * max((abs(end) for figure in figures for end in figure.interval or ()), default=1)
        x = axis("Outcome rate less predicted rate", (-reach, reach), percent=True)
        return whiskers(title, figures, x, HALF, upright(0, "As predicted", x))
    if measure.endswith("auc"):
        x = axis("AUC", (0, 1))
        return whiskers(title, figures, x, HALF, upright(0.5, "Chance", x))
    top = max((figure.interval[1] for figure in figures if figure.interval), default=1)
    return whiskers(title, figures, axis("", (0, min(1.1 * top, 1)), percent=True), HALF)
