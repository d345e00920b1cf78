"""The likelihood of one observation under each condition, after credibility and disguise."""

import math
from typing import NamedTuple

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.arithmetic import Logs, add_product, floored, from_log, from_plain, times, zero
from casebayes.inference.bundles import Bundles
from casebayes.inference.parameters import OFF, ON, ON_CONCEALED
from casebayes.kernels import Floats, Ints, inner, kernel

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
# Past this, a difference of log-gammas loses the digits that tell the count from a Poisson one.
_NEARLY_POISSON = 1e5


class EmissionParameters(NamedTuple):
    """All that an observation's likelihood rests on. But for the states' prior, it is by channel."""

    forms: Ints
    factor_of_channel: Ints
    dispersion: Floats
    prior: Floats
    emission: Floats
    concealable: Floats


@inner
def log_count_density(count: float, mean: float, dispersion: float) -> float:
    """Negative binomial, or Poisson where the dispersion is infinite."""
    if mean == 0:
        return 0.0 if count == 0 else -np.inf
    poisson_part = count * math.log(mean) - math.lgamma(count + 1)
    if dispersion == np.inf:
        return poisson_part - mean
    if dispersion < _NEARLY_POISSON:
        rising = math.lgamma(count + dispersion) - math.lgamma(dispersion) - count * math.log(dispersion)
    else:
        rising = (count + dispersion - 0.5) * math.log1p(count / dispersion) - count
        rising -= count / (12 * dispersion * (count + dispersion))
    return poisson_part + rising - (count + dispersion) * math.log1p(mean / dispersion)


@inner
def log_density(signals: EmissionParameters, observation: np.void, condition: int, shares: Floats) -> float:
    """Of a signal's or task's value, taken at its word."""
    channel, value = observation["channel"], observation["value"]
    form, terms = signals.forms[channel], signals.emission[channel, condition]
    if form == Form.COUNT:
        return log_count_density(value, terms[0] * observation["coverage"], signals.dispersion[channel])
    if form == Form.MEASURE:
        return float(-0.5 * ((value - terms[0]) / terms[1]) ** 2 - math.log(terms[1]) - _LOG_ROOT_TWO_PI)
    if form == Form.BINARY:
        return float(np.log(terms[0] if value else 1 - terms[0]))
    total = 0.0
    for level in range(min(len(terms), shares.shape[1])):
        total += shares[int(value), level] * terms[level]
    return float(np.log(total))


@inner
def _mix(share: float, a: float, b: float, logs: Logs) -> float:
    part = times(from_plain(share, logs), a, logs)
    return floored(add_product(part, from_plain(1 - share, logs), b, logs), logs)


@inner
def log_densities(
    signals: EmissionParameters, observation: np.void, shares: Floats, densities: Floats
) -> float:
    """Fill in the log density under each condition, a concealed one included. Gives that of noise."""
    channel = observation["channel"]
    by_task, noise = signals.factor_of_channel[channel] >= 0, -np.inf
    for condition in range(2 if by_task else len(signals.prior)):
        densities[condition] = log_density(signals, observation, condition, shares)
        chance = 0.5 if by_task else signals.prior[condition]
        noise = add_product(noise, np.log(chance), densities[condition], True)
    if by_task:
        densities[ON_CONCEALED] = _mix(signals.concealable[channel], densities[OFF], densities[ON], True)
    return noise


@inner
def layer_log_weight(layer: np.void, noise: float, noise_of_all: float) -> float:
    """The log of what multiplies a layer's density in the likelihood of a count of mixed credibility."""
    if not layer["detail"]:
        return float(np.log(layer["credibility"]))
    return float(np.log(layer["credibility"])) + noise_of_all - noise if noise > -np.inf else -np.inf


@inner
def layered_log_likelihood(
    signals: EmissionParameters,
    bundles: Bundles,
    observation: np.void,
    conditions: int,
    spare: Floats,
    row: Floats,
) -> float:
    """Fill in ``row`` by condition, for a count of mixed credibility. Gives the log noise of all its rows."""
    noise_of_all = log_densities(signals, observation, bundles.shares, spare)
    for condition in range(conditions):
        row[condition] = np.log(1 - observation["credibility"]) + noise_of_all
    place = observation["detail"]
    while place:
        layer = bundles.layers[place]
        weight = layer_log_weight(layer, log_densities(signals, layer, bundles.shares, spare), noise_of_all)
        for condition in range(conditions):
            row[condition] = add_product(row[condition], weight, spare[condition], True)
        place = layer.detail
    return noise_of_all


@inner
def scale_row(row: Floats, logs: Logs) -> float:
    """Turn log likelihoods into ones of at most 1, encoded as ``logs`` says. Gives the log of their scale."""
    peak = -np.inf
    for logarithm in row:
        peak = max(peak, logarithm)
    peak = peak if peak > -np.inf else 0.0
    for at in range(len(row)):
        row[at] = from_log(row[at] - peak, logs)
    return peak


@kernel
def tabulate(
    bundles: Bundles, signals: EmissionParameters, logs: Logs, table: Floats, log_scale: Floats
) -> None:
    """Fill in ``table[observations, conditions]``, scaled to at most 1, and the log of each row's scale.

    Event signals are left to ``events.tabulate_events``.
    """
    prior, spare = signals.prior, np.empty(table.shape[1])
    first_judgement = len(signals.forms) - len(prior)
    for at, observation in enumerate(bundles.observations):
        row, channel = table[at], observation.channel
        by_task = signals.factor_of_channel[channel] >= 0
        conditions = 2 if by_task else len(prior)
        if signals.forms[channel] == Form.EVENT:
            continue
        if observation.detail:
            layered_log_likelihood(signals, bundles, observation, conditions + by_task, spare, row)
            log_scale[at] = scale_row(row[: conditions + by_task], logs)
            continue
        for condition in range(conditions):
            if channel >= first_judgement:
                row[condition] = (
                    math.log(observation.value) if condition == channel - first_judgement else 0.0
                )
            else:
                row[condition] = log_density(signals, observation, condition, bundles.shares)
        log_scale[at] = scale_row(row[:conditions], logs)

        noise = zero(logs)
        for condition in range(conditions):
            noise = add_product(
                noise, from_plain(0.5 if by_task else prior[condition], logs), row[condition], logs
            )
        if by_task:
            row[ON_CONCEALED] = _mix(signals.concealable[channel], row[OFF], row[ON], logs)
            conditions += 1
        for condition in range(conditions):
            row[condition] = _mix(observation.credibility, row[condition], floored(noise, logs), logs)
