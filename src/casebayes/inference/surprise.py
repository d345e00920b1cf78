"""How surprising an observation was, taken at its word, before its period's reports came in."""

import math

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.interning import intern
from casebayes.evidence.vocabulary import Form
from casebayes.inference.densities import EmissionParameters, log_density
from casebayes.inference.engine import Engine
from casebayes.inference.parameters import OFF, ON
from casebayes.kernels import Floats, Ints, Records, kernel

_THIS_AND_ONE_FEWER = np.array([0.0, 1.0])[:, None, None]


def tail_probabilities(
    engine: Engine, evidence: Evidence, places: Ints, steps: Ints, beliefs: Floats
) -> Floats:
    """For observations of signals or tasks, each with ``beliefs[step, regimes, cells]`` before it.

    The chance of that answer or, for a count or measure, of a value at least as far out on its side.
    """
    observed, firsts = intern(evidence.observed[places, None])
    distinct, signals = evidence.distinct[evidence.observed[places[firsts]]], engine.signals
    # By side, observation and condition. An answer has only one side.
    sides = np.ones((2, len(distinct), signals.emission.shape[1]))
    forms = signals.forms[distinct["channel"]]
    for form in {Form.COUNT, Form.MEASURE}.intersection(forms.tolist()):
        own = distinct[forms == form]
        terms, value = signals.emission[own["channel"]], own["value"][:, None]
        if form == Form.COUNT:
            mean, dispersion = (
                terms[..., 0] * own["coverage"][:, None],
                signals.dispersion[own["channel"], None],
            )
            below, short_of = _at_most(value - _THIS_AND_ONE_FEWER, mean, dispersion)
            above = 1 - short_of
        else:
            below = _normal_below(value, terms[..., 0], terms[..., 1])
            above = 1 - below
        sides[:, forms == form] = below, above
    return _average(
        distinct,
        evidence.shares,
        signals,
        sides,
        observed,
        steps,
        beliefs,
        engine.cells.state,
        engine.looks_on,
    )


@kernel
def _average(
    distinct: Records,
    shares: Floats,
    signals: EmissionParameters,
    sides: Floats,
    observed: Ints,
    steps: Ints,
    beliefs: Floats,
    cell_state: Ints,
    looks_on: Floats,
) -> Floats:
    """Fill in the answers' ``sides``, and give each observation's lesser side, averaged over conditions."""
    for at, observation in enumerate(distinct):
        if signals.forms[observation.channel] in (Form.BINARY.value, Form.CATEGORY.value):
            for condition in range(sides.shape[2]):
                sides[0, at, condition] = math.exp(log_density(signals, observation, condition, shares))
    tails = np.empty(len(observed))
    for at, entry in enumerate(observed):
        channel, belief, tails[at] = distinct[entry].channel, beliefs[steps[at]], np.inf
        for side in range(2):
            chances, tail = sides[side, entry], 0.0
            for regime in range(len(belief)):
                for cell, state in enumerate(cell_state):
                    if signals.factor_of_channel[channel] < 0:
                        tail += belief[regime, cell] * chances[state]
                    else:
                        on = looks_on[channel, regime, state]
                        tail += belief[regime, cell] * (on * chances[ON] + (1 - on) * chances[OFF])
            tails[at] = min(tails[at], tail)
    return tails


def _at_most(count: Floats, mean: Floats, dispersion: Floats) -> Floats:
    from scipy import special  # Slow to import, and many models have no counts.

    is_poisson, possible = np.isinf(dispersion), count >= 0
    finite = np.where(is_poisson, 1, dispersion)
    chances = np.zeros((*count.shape[:-1], mean.shape[-1]))
    if is_poisson.any():
        chances = np.where(possible, special.pdtr(count, mean), 0)
    if not is_poisson.all():
        overdispersed = special.betainc(finite, count + 1, finite / (finite + mean))
        chances = np.where(possible & ~is_poisson, overdispersed, chances)
    return chances


def _normal_below(value: Floats, mean: Floats, sd: Floats) -> Floats:
    from scipy import special

    # Conditions that the channel does not use are padded with zeros.
    return special.ndtr((value - mean) / np.where(sd > 0, sd, 1))
