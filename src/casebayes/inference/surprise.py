"""How surprising an observation was, taken at its word, before its period's reports came in."""

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.engine import Engine
from casebayes.inference.parameters import OFF, ON
from casebayes.kernels import Floats, Ints, Records


def tail_probabilities(engine: Engine, observations: Records, shares: Floats, beliefs: Floats) -> Floats:
    """By observation of a signal or task, with the ``beliefs[n, regimes, states]`` before it.

    The chance of that answer or, for a count or measure, of a value at least as far out on its side.
    """
    channel, parameters = observations["channel"], engine.parameters
    weights = _condition_weights(engine, channel, beliefs)
    tails = np.empty(len(observations))
    forms = engine.vocabulary.forms[channel]
    for form in set(forms.tolist()):
        own = np.flatnonzero(forms == form)
        terms, value = parameters.given[channel[own]], observations["value"][own, None]
        if form == Form.BINARY:
            sides = [np.where(value == 1, terms[..., 0], 1 - terms[..., 0])]
        elif form == Form.CATEGORY:
            levels = min(shares.shape[1], terms.shape[2])
            sides = [(terms[..., :levels] * shares[value.astype(int), :levels]).sum(axis=2)]
        elif form == Form.COUNT:
            mean = terms[..., 0] * observations["coverage"][own, None]
            dispersion = parameters.dispersion[channel[own], None]
            sides = [_at_most(value, mean, dispersion), 1 - _at_most(value - 1, mean, dispersion)]
        else:
            below = _normal_below(value, terms[..., 0], terms[..., 1])
            sides = [below, 1 - below]
        tails[own] = np.min([(weights[own] * side).sum(axis=1) for side in sides], axis=0)
    return tails


def _condition_weights(engine: Engine, channel: Ints, beliefs: Floats) -> Floats:
    """``[n, conditions]``: the chance of each state, or of looking off and looking on."""
    weights = np.zeros((len(channel), engine.parameters.given.shape[1]))
    weights[:, : beliefs.shape[2]] = beliefs.sum(axis=1)
    by_task = np.flatnonzero(engine.plan.factor_of_channel[channel] >= 0)
    if len(by_task):
        on = (beliefs[by_task] * engine.looks_on[channel[by_task]]).sum(axis=(1, 2))
        weights[by_task] = 0
        weights[by_task, OFF], weights[by_task, ON] = 1 - on, on
    return weights


def _at_most(count: Floats, mean: Floats, dispersion: Floats) -> Floats:
    from scipy import special  # Slow to import, and many models have no counts.

    finite = np.where(np.isinf(dispersion), 1, dispersion)
    spread = special.betainc(finite, count + 1, finite / (finite + mean))
    return np.where(count < 0, 0, np.where(np.isinf(dispersion), special.pdtr(count, mean), spread))


def _normal_below(value: Floats, mean: Floats, sd: Floats) -> Floats:
    from scipy import special

    # Conditions that the channel does not use are padded with zeros.
    return special.ndtr((value - mean) / np.where(sd > 0, sd, 1))
