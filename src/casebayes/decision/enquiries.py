"""The expected value of an enquiry's information for the choice between options."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from casebayes.decision.answers import CurrentHistory, PosteriorPredictive
from casebayes.decision.losses import TIE, by_cell
from casebayes.decision.policy import Enquiry, Policy
from casebayes.errors import InputError, quote
from casebayes.evidence.vocabulary import Form
from casebayes.kernels import Floats, Ints

MAX_COUNTS = 50_000
_TAIL = 1e-13
_SPREADS = np.arange(-8, 9)
"""A measure is integrated this many standard deviations about each of its means."""
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)

Caveat = Literal["overridden_today", "already_counted", "standing_answer"]


@dataclass(frozen=True, slots=True)
class EnquiryAnswer:
    """One answer, or a range of counts or measures that all lead to the same advice."""

    answer: str
    probability: float
    risk: float
    """Averaged, over a range."""
    option: str
    meaning: str = ""
    """The model's own words for a level."""


@dataclass(frozen=True, slots=True)
class EnquiryValue:
    enquiry: str
    label: str
    signal: str
    value: float
    """The expected loss saved by choosing after the answer, and not before."""
    cost: float
    intrusion: float
    net_value: float
    could_change_advice: bool
    answers: tuple[EnquiryAnswer, ...]
    caveat: Caveat | None
    """How the counting rules limit what the answer can do."""
    basic: bool = False
    """The policy lists it as a basic check, so it is advised whatever its value."""


@dataclass(frozen=True)
class DecisionProblem:
    """The choice that an answer might change."""

    belief: Floats
    losses: Floats
    """``[regimes × cells, options]``"""
    risks: Floats
    best: int

    def after(self, beliefs: Floats) -> tuple[Ints, Floats]:
        """By belief: the best option, and what it saves over today's, which stands on a tie."""
        losses = beliefs @ self.losses
        saved = losses[:, self.best] - losses.min(axis=1)
        changes = saved > TIE * losses[:, self.best]
        return np.where(changes, losses.argmin(axis=1), self.best), np.where(changes, saved, 0)


def rank_enquiries(
    today: CurrentHistory, decision: DecisionProblem, policy: Policy
) -> tuple[EnquiryValue, ...]:
    values = [_value(today, decision, policy, name, enquiry) for name, enquiry in policy.enquiries.items()]
    return tuple(sorted(values, key=lambda value: (not value.basic, -value.net_value, -value.value)))


def _value(
    today: CurrentHistory, decision: DecisionProblem, policy: Policy, name: str, enquiry: Enquiry
) -> EnquiryValue:
    engine, model = today.engine, today.engine.model
    channel = engine.vocabulary.topics[enquiry.signal].target
    credibility = model.default_credibility if enquiry.credibility is None else enquiry.credibility
    predictive = PosteriorPredictive(today, channel, credibility, enquiry.coverage)
    caveat: Caveat | None = "standing_answer" if today.has_standing_answer(channel) else None
    if today.overridden:
        caveat = "overridden_today"
    value, answers = 0.0, tuple[EnquiryAnswer, ...]()
    if predictive.form == Form.COUNT and predictive.coverage < TIE:
        caveat = "already_counted"
    else:
        value, answers = _enumerate(predictive, decision, enquiry.signal, list(policy.options))
    intrusion = float(decision.belief @ by_cell(engine, np.array(enquiry.intrusion_by_state(model))))
    net = value - enquiry.cost - intrusion
    figures = value, enquiry.cost, intrusion, net
    return EnquiryValue(
        name, enquiry.label, enquiry.signal, *figures, value > 0, answers, caveat, enquiry.basic
    )


def _enumerate(
    predictive: PosteriorPredictive, decision: DecisionProblem, signal: str, options: list[str]
) -> tuple[float, tuple[EnquiryAnswer, ...]]:
    model = predictive.today.engine.model
    if predictive.form == Form.MEASURE:
        values, weights, cuts = _measures(predictive, decision, signal)
    else:
        levels = model.signals[signal].levels if predictive.form == Form.CATEGORY else ["no", "yes"]
        size = _most_counts(predictive, signal) if predictive.form == Form.COUNT else len(levels)
        values, weights = np.arange(size, dtype=float), np.ones(size)
    chances, beliefs = predictive(values)
    chances *= weights
    best, saved = decision.after(beliefs)

    if predictive.form == Form.MEASURE:
        group = np.searchsorted(cuts, values)
        labels = [_between(low, high) for low, high in zip([None, *cuts], [*cuts, None], strict=True)]
    elif predictive.form == Form.COUNT:
        starts = sorted({0, 1, *(np.flatnonzero(np.diff(best)) + 1).tolist()})
        group = np.searchsorted(starts, values, "right") - 1
        labels = [_counts(low, end) for low, end in zip(starts, [*starts[1:], None], strict=True)]
    else:
        group, labels = np.arange(len(values)), levels
    answers, wording = [], model.signals[signal].wording if signal in model.signals else {}
    for at, label in enumerate(labels):
        own = np.where(group == at, chances, 0)
        if total := float(own.sum()):
            risk = min(float(own @ beliefs @ decision.risks) / total, 1)
            answers.append(
                EnquiryAnswer(label, min(total, 1), risk, options[best[own.argmax()]], wording.get(label, ""))
            )
    return float(chances @ saved), tuple(answers)


def _terms(predictive: PosteriorPredictive, signal: str) -> Floats:
    """``[conditions, terms]``: a signal's emission parameters, with the case's own adjustments."""
    engine = predictive.today.engine
    conditions = 2 if engine.model.signals[signal].tasks else len(engine.model.states)
    return np.asarray(engine.parameters.emission[predictive.channel, :conditions])


def _most_counts(predictive: PosteriorPredictive, signal: str) -> int:
    """How many counts, from 0, hold all but a negligible tail under every condition."""
    from scipy.special import betainc, pdtrc

    mean = float(_terms(predictive, signal)[:, 0].max()) * predictive.coverage
    dispersion, counts = predictive.today.engine.parameters.dispersion[predictive.channel], np.arange(64)
    while True:
        if dispersion == np.inf:
            beyond = pdtrc(counts, mean)
        else:
            beyond = betainc(counts + 1, dispersion, mean / (mean + dispersion))
        if beyond[-1] < _TAIL:
            return int((beyond < _TAIL).argmax()) + 1
        if len(counts) == MAX_COUNTS:
            raise InputError(
                f"An enquiry into {quote(signal)} has more than {MAX_COUNTS:,} possible answers, which is "
                "the limit. Model it as a measure."
            )
        counts = np.arange(min(8 * len(counts), MAX_COUNTS))


def _measures(
    predictive: PosteriorPredictive, decision: DecisionProblem, signal: str
) -> tuple[Floats, Floats, list[float]]:
    """Quadrature nodes and weights, and the values at which the advice changes, which no panel straddles."""
    means, spreads = _terms(predictive, signal)[:, :2].T
    edges = np.unique(means[:, None] + spreads[:, None] * _SPREADS)
    grid = _panels(edges)[0]
    chances, beliefs = predictive(grid)
    grid, best = grid[chances > 0], decision.after(beliefs[chances > 0])[0]
    cuts = []
    for at in np.flatnonzero(np.diff(best)):
        low, held = grid[at], best[at]
        # Between two nodes the advice may pass through other options.
        for _ in range(decision.losses.shape[1]):
            low, held = _next_change(predictive, decision, low, grid[at + 1], held, best[at + 1])
            cuts.append(float(low))
            if held == best[at + 1]:
                break
    return *_panels(np.union1d(edges, cuts)), cuts


def _next_change(
    predictive: PosteriorPredictive, decision: DecisionProblem, low: float, high: float, held: int, last: int
) -> tuple[float, int]:
    """The first value past ``low`` at which the advice is no longer ``held``, and what it becomes."""
    for _ in range(7):
        points = np.linspace(low, high, 17)
        best = np.append(decision.after(predictive(points[1:-1])[1])[0], last)
        first = int((best != held).argmax())
        low, high, last = points[first], points[first + 1], best[first]
    return high, last


def _panels(edges: Floats) -> tuple[Floats, Floats]:
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()


def _between(low: float | None, high: float | None) -> str:
    if low is None:
        return "any value" if high is None else f"under {high:,.5g}"
    return f"over {low:,.5g}" if high is None else f"{low:,.5g} to {high:,.5g}"


def _counts(low: int, end: int | None) -> str:
    if end is None:
        return f"{low:,} or more"
    return f"{low:,}" if end == low + 1 else f"{low:,} to {end - 1:,}"
