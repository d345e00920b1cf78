"""The likelihood of event signals: reports of things that happened, and the silence of complete logs."""

import math
from typing import NamedTuple

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.arithmetic import Logs
from casebayes.inference.densities import EmissionParameters, scale_row
from casebayes.kernels import Bools, Floats, Records, inner, kernel
from casebayes.model.schema import DAYS_PER_YEAR


class EventSignals(NamedTuple):
    """What an event's likelihood rests on, besides its yearly rates in ``EmissionParameters.emission``."""

    is_complete: Bools
    """``[channels]``, as is the next."""
    is_incident: Bools
    default_credibility: float
    scales: Floats
    """``[channels, regimes]``"""


@inner
def event_terms(
    signals: EmissionParameters, events: EventSignals, observation: np.void
) -> tuple[float, float]:
    """One event's likelihood is ``slope × rate + base``, before any multiplier. Gives the slope and base."""
    mean, credibility = 0.0, observation["credibility"]
    for state, chance in enumerate(signals.prior):
        mean += chance * signals.emission[observation["channel"], state, 0]
    if not observation["detail"]:
        return credibility / mean, 1 - credibility
    # A log's rates are those of reports as they ordinarily come, so only a weaker one is discounted.
    trust = 1.0 if credibility >= events.default_credibility else credibility / events.default_credibility
    return trust, (1 - trust) * mean


@kernel
def tabulate_events(
    observations: Records,
    signals: EmissionParameters,
    events: EventSignals,
    multipliers: Floats,
    logs: Logs,
    table: Floats,
    log_scale: Floats,
) -> None:
    """Finish what ``densities.tabulate`` began, so that each row on the state is by regime and then state.

    ``multipliers`` has, for each of ``Evidence.sets``, what it multiplies incidents by.
    """
    regimes, states = events.scales.shape[1], len(signals.prior)
    for at, observation in enumerate(observations):
        row, channel = table[at, : regimes * states], observation.channel
        if signals.forms[channel] != Form.EVENT:
            for column in range(states, len(row) if signals.factor_of_channel[channel] < 0 else 0):
                row[column] = row[column - states]
            continue
        multiplier = multipliers[observation.detail - 1] if observation.detail else 1.0
        if observation.value:
            slope, base = event_terms(signals, events, observation)
            own = multiplier if events.is_incident[channel] else 1.0
            for regime, state in np.ndindex(regimes, states):
                rate = signals.emission[channel, state, 0] * events.scales[channel, regime]
                row[regime * states + state] = observation.value * math.log(own * (slope * rate + base))
        else:
            for column in range(len(row)):
                row[column] = 0.0
            for log, is_complete in enumerate(events.is_complete):
                years = (
                    observation.coverage / DAYS_PER_YEAR * (multiplier if events.is_incident[log] else 1.0)
                )
                for regime, state in np.ndindex(regimes if is_complete else 0, states):
                    rate = signals.emission[log, state, 0] * events.scales[log, regime]
                    row[regime * states + state] -= years * rate
        log_scale[at] = scale_row(row, logs)
