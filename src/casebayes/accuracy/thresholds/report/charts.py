"""Pictures of a threshold: the two distributions, John's two plots, and where the advice flips."""

import math
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from casebayes.accuracy.figures import Interval
from casebayes.accuracy.thresholds.break_even import Ranges, useful_betas
from casebayes.accuracy.thresholds.detection import D_PRIME_ELSEWHERE, Detector, z_score
from casebayes.reporting import theme
from casebayes.reporting.head_counts import people
from casebayes.reporting.plots import (
    HALF,
    axis,
    bars,
    chart,
    layer,
    lines,
    on,
    series_key,
    spot,
    upright,
)
from casebayes.reporting.theme import Spec

if TYPE_CHECKING:
    from casebayes.accuracy.thresholds.threshold import Threshold

_MISS_RATES = (0.001, 0.01, 0.1, 0.5)
_D_PRIME = "How good the score is (d′)"


def distributions_chart(found: "Threshold") -> Spec:
    kinds = {"Harmless people": NormalDist(), "Attackers": NormalDist(found.d_prime, found.spread)}
    ends = [kind.mean + side * 3.5 * kind.stdev for kind in kinds.values() for side in (-1, 1)]
    visible = min(ends) - 6 < found.cutoff < max(ends) + 6
    ends += [found.cutoff - 0.5, found.cutoff + 0.5] * visible
    scores = sorted([*np.linspace(min(ends), max(ends), 200).tolist(), *[found.cutoff] * visible])
    x = axis("Score (0 is the average harmless person)", (min(ends), max(ends)))
    y = {"type": "quantitative", "axis": None}
    errors = [
        {"series": error, "x": score, "y": kind.pdf(score)}
        for error, kind, side in zip(("False alarms", "Misses"), kinds.values(), (1, -1), strict=True)
        for score in scores
        if side * (score - found.cutoff) >= 0
    ]
    shading = layer(
        {"type": "area", "opacity": 0.3},
        errors,
        x=on("x", x),
        y=on("y", y | {"stack": None}),
        fill=series_key(["False alarms", "Misses"], theme.PALETTE),
    )
    curves = lines(
        {name: [(score, kind.pdf(score)) for score in scores] for name, kind in kinds.items()}, x, y
    )
    leftwards = found.cutoff > min(ends) + 0.75 * (max(ends) - min(ends))
    marker = upright(found.cutoff, "Flagged from here up", x, leftwards) if visible else []
    return chart("The two kinds of people overlap", [shading, curves, *marker], height=140)


def _d_primes(found: "Threshold") -> tuple[list[float], Spec, list[Spec]]:
    top = max(5, math.ceil(found.d_prime + 1))
    x = axis(_D_PRIME, (0, top))
    marker = upright(found.d_prime, "This score", x, found.d_prime > 0.7 * top) if found.d_prime >= 0 else []
    return np.linspace(0.001, top, 100).tolist(), x, marker


def error_rates_chart(found: "Threshold", beta: float) -> Spec:
    d_primes, x, marker = _d_primes(found)
    detectors = [Detector(d_prime, found.spread) for d_prime in d_primes]
    rates = [(detector.d_prime, detector.rates(detector.best_cutoff(beta))) for detector in detectors]
    series = {
        "False-alarm rate": [(d_prime, at.false_alarm_rate) for d_prime, at in rates],
        "Miss rate": [(d_prime, at.miss_rate) for d_prime, at in rates],
    }
    y = axis("Error rate", percent=True) | {"scale": {"zero": True}}
    return chart("Error rates as the score improves", [lines(series, x, y), *marker], HALF)


def false_alarms_chart(found: "Threshold") -> Spec:
    d_primes, x, marker = _d_primes(found)
    harmless = 100_000.0 if found.population is None else found.population * (1 - (found.base_rate or 0))
    series = {
        f"Missing {100 * miss_rate:g}%": [
            (d_prime, max(harmless * NormalDist().cdf(-d_prime - found.spread * z_score(miss_rate)), 1e-9))
            for d_prime in d_primes
        ]
        for miss_rate in _MISS_RATES
    }
    fewest = max(series["Missing 50%"][-1][1], min(1, harmless / 1000))
    y = axis(f"Among {people(harmless)} harmless people", (fewest, harmless), log=True)
    return chart("False alarms at a fixed miss rate", [lines(series, x, y, 2), *marker], HALF)


def fields_chart(found: "Threshold", own_label: str) -> Spec:
    fields = sorted({**D_PRIME_ELSEWHERE, own_label: found.d_a}.items(), key=lambda field: field[1])
    figures = [(name, d_prime, f"{d_prime:.1f}", name == own_label) for name, d_prime in fields]
    return bars("Beside other fields", figures, _D_PRIME)


def flips_chart(found: "Threshold", ranges: Ranges, centre: Interval) -> Spec:
    """The advice over rarity and cost, with the stated ranges as a box."""
    rarest, commonest = (1 / base_rate for base_rate in ranges.base_rate)
    margin = max(10, math.sqrt(rarest / commonest))
    across = (max(commonest / margin, 1.0001), rarest * margin)
    up = (ranges.miss_cost[0] / 10, ranges.miss_cost[1] * 10)
    x = axis("Rarity: one attacker in this many people", across, log=True)
    y = axis("Cost of a miss, in false alarms", up, log=True)
    lowest, highest = useful_betas(found.rates)
    rarities = np.geomspace(*across, 81)
    flips = [np.clip((rarities - 1) / max(beta, 1e-200), *up) for beta in (highest, lowest)]
    edges = [np.full(len(rarities), up[0]), *flips, np.full(len(rarities), up[1])]
    fills = {
        "Flag nobody": "#eef1f3",
        "Use the threshold": theme.PALE_BLUE,
        "Flag everybody": "#f7dfc6",
    }
    regions, labels = [], []
    for (name, fill), low, high in zip(fills.items(), edges, edges[1:], strict=False):
        rows = ({"x": a, "y": b, "y2": c} for a, b, c in np.column_stack((rarities, low, high)).tolist())
        mark = {"type": "area", "color": fill, "stroke": theme.RULE, "strokeWidth": 1}
        regions.append(layer(mark, rows, x=on("x", x), y=on("y", y), y2={"field": "y2"}))
        # Name the region where it is deepest, keeping clear of the box in the middle.
        depths = np.log(high / low) / math.log(up[1] / up[0])
        at = max((10, 70, 28, 52), key=lambda place: min(depths[place], 0.15))
        if depths[at] > 0.08:
            labels.append({"x": rarities[at].item(), "y": math.sqrt(low[at] * high[at]), "label": name})
    corners = {"x": commonest, "x2": rarest, "y": ranges.miss_cost[0], "y2": ranges.miss_cost[1]}
    place = {"x": on("x", x), "y": on("y", y)}
    outline = {"type": "rect", "filled": False, "stroke": theme.INK, "strokeWidth": 1.5}
    layers = [
        *regions,
        layer(outline, [corners], **place, x2={"field": "x2"}, y2={"field": "y2"}),
        layer({"type": "text", "fontWeight": "bold"}, labels, **place, text={"field": "label"}),
        *spot((1 / centre[0], centre[1]), "Your figures", x, y),
    ]
    return chart("Where the advice flips", layers, height=240)
