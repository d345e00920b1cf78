"""How surprising an observation was, taken at its word, before its period's reports came in."""

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.engine import Engine
from casebayes.inference.parameters import OFF, ON
from casebayes.kernels import Floats, Ints, Records


def tail_probabilities(
    engine: Engine, distinct: Records, observed: Ints, shares: Floats, beliefs: Floats
) -> Floats:
    """For ``distinct[observed]``, of signals or tasks, with the ``beliefs[n, regimes, states]`` before each.

    The chance of that answer or, for a count or measure, of a value at least as far out on its side.
    """
    channel, parameters = distinct["channel"], engine.parameters
    terms, value = parameters.given[channel], distinct["value"][:, None]
    # By side, observation and condition. An answer has only one side.
    sides = np.ones((2, *terms.shape[:2]))
    forms = engine.vocabulary.forms[channel]
    for form in set(forms.tolist()):
        own = forms == form
        if form == Form.BINARY:
            sides[0, own] = np.abs(1 - value[own] - terms[own, :, 0])
        elif form == Form.CATEGORY:
            levels = min(shares.shape[1], terms.shape[2])
            sides[0, own] = (terms[own, :, :levels] * shares[value[own].astype(int), :levels]).sum(axis=2)
        elif form == Form.COUNT:
            mean = terms[own, :, 0] * distinct["coverage"][own, None]
            dispersion = parameters.dispersion[channel[own], None]
            sides[:, own] = (
                _at_most(value[own], mean, dispersion),
                1 - _at_most(value[own] - 1, mean, dispersion),
            )
        else:
            below = _normal_below(value[own], terms[own, :, 0], terms[own, :, 1])
            sides[:, own] = below, 1 - below
    weights = _condition_weights(engine, channel[observed], beliefs)
    return np.asarray(np.einsum("snc,nc->sn", sides.take(observed, axis=1), weights).min(axis=0))


def _condition_weights(engine: Engine, channel: Ints, beliefs: Floats) -> Floats:
    """``[n, conditions]``: the chance of each state, or of looking off and looking on."""
    weights = np.zeros((len(channel), engine.parameters.given.shape[1]))
    weights[:, : beliefs.shape[2]] = np.einsum("nrs->ns", beliefs)
    by_task = np.flatnonzero(engine.plan.factor_of_channel[channel] >= 0)
    if len(by_task):
        on = np.einsum("nrs,nrs->n", beliefs[by_task], engine.looks_on[channel[by_task]])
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
