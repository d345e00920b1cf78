"""An instrument's risk groups as likelihood ratios, which carry over to another base rate."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize, special

from casebayes.accuracy.figures import Interval

Verdict = Literal["act", "do not act", "unclear"]

_JEFFREYS = 0.5
_NORMAL_SCORES = np.linspace(-6, 6, 241)
_NODE_WEIGHTS = special.softmax(-(_NORMAL_SCORES**2) / 2)


@dataclass(frozen=True)
class RiskGroup:
    """``probability`` is at the user's base rate. Intervals are 95% credible intervals.

    ``justifies_action`` rests on the counts as they stand; ``verdict`` is "unclear" unless the whole
    interval agrees. A likelihood ratio is infinite where everyone in the group had the outcome.
    """

    group: str
    with_outcome: float
    without_outcome: float
    observed_rate: float | None = None
    likelihood_ratio: float | None = None
    likelihood_ratio_interval: Interval | None = None
    probability: float | None = None
    probability_interval: Interval | None = None
    share_of_people: float = 0.0
    share_of_outcomes: float = 0.0
    justifies_action: bool | None = None
    chance_justified: float | None = None
    verdict: Verdict | None = None


class _RatioPosterior:
    """The ratio of two shares, each with a Jeffreys prior, by quadrature over the better-known one."""

    def __init__(self, top: Interval, bottom: Interval) -> None:
        shapes = [(part + _JEFFREYS, whole - part + _JEFFREYS) for part, whole in (top, bottom)]
        log_variances = [special.polygamma(1, a) - special.polygamma(1, a + b) for a, b in shapes]
        self._over_top = bool(log_variances[0] < log_variances[1])
        narrow, self._wide = shapes if self._over_top else shapes[::-1]
        self._nodes = special.betaincinv(*narrow, special.ndtr(_NORMAL_SCORES))

    def below(self, ratio: float) -> float:
        limits = self._nodes / ratio if self._over_top else self._nodes * ratio
        mass = float(_NODE_WEIGHTS @ special.betainc(*self._wide, np.minimum(limits, 1)))
        return min(max(1 - mass if self._over_top else mass, 0.0), 1.0)

    def quantile(self, level: float) -> float:
        return math.exp(optimize.brentq(lambda log_ratio: self.below(math.exp(log_ratio)) - level, -80, 80))


def judge_group(
    name: str, had: Interval, had_not: Interval, base_rate: float, beta: float | None
) -> RiskGroup:
    """``had`` and ``had_not`` each give the count in this group, then that in all groups."""
    if had[0] + had_not[0] == 0:
        return RiskGroup(name, 0.0, 0.0)
    of_outcomes, of_others = had[0] / had[1], had_not[0] / had_not[1]
    likelihood_ratio = of_outcomes / of_others if of_others else math.inf
    posterior = _RatioPosterior(had, had_not)
    # An empty cell puts the estimate at 0 or infinity, and the interval must still hold it.
    low = min(posterior.quantile(0.025), likelihood_ratio)
    high = max(posterior.quantile(0.975), likelihood_ratio)

    def carried(ratio: float) -> float:
        return 1.0 if math.isinf(ratio) else ratio * base_rate / (ratio * base_rate + 1 - base_rate)

    verdict: Verdict | None = None
    if beta is not None:
        verdict = "act" if low > beta else "do not act" if high < beta else "unclear"
    return RiskGroup(
        group=name,
        with_outcome=had[0],
        without_outcome=had_not[0],
        observed_rate=had[0] / (had[0] + had_not[0]),
        likelihood_ratio=likelihood_ratio,
        likelihood_ratio_interval=(low, high),
        probability=carried(likelihood_ratio),
        probability_interval=(carried(low), carried(high)),
        share_of_people=base_rate * of_outcomes + (1 - base_rate) * of_others,
        share_of_outcomes=of_outcomes,
        justifies_action=None if beta is None else likelihood_ratio > beta,
        chance_justified=None if beta is None else 1 - posterior.below(beta),
        verdict=verdict,
    )
