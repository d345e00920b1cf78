"""A model's numbers as arrays, which fitting and what-ifs can vary without a model file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Floats
from casebayes.model import Model, Normal

OFF, ON, ON_CONCEALED = 0, 1, 2
"""The conditions of a channel that depends on tasks."""


@dataclass(frozen=True)
class Parameters:
    """Axes are in file order; channels are as in the vocabulary."""

    prior: Floats
    """``[states]``"""
    rates: Floats
    """``[from, to]``: the chance of each next state over the mean stay, so moves a day at pace 1."""
    regime_prior: Floats
    """``[regimes]``"""
    pace: Floats
    """``[regimes]``"""
    active: Floats
    """``[tasks, regimes, states]``"""
    emission: Floats
    """``[channels, conditions, terms]``. Conditions are the states, or off and on. Terms are P(yes), the
    levels' probabilities, a count's mean, a measure's mean and standard deviation, or events a year."""
    dispersion: Floats
    """``[channels]``; infinite for a Poisson count."""
    concealable: Floats
    """``[channels]``"""
    scales: Floats
    """``[channels, regimes]``: what an event signal's rates are multiplied by."""
    circumstance_rates: Floats
    """``[circumstances, from, to]``: multipliers, as are the next two."""
    circumstance_pace: Floats
    """``[circumstances]``"""
    circumstance_incidents: Floats
    """``[circumstances]``"""

    @staticmethod
    def of(model: Model) -> "Parameters":
        vocabulary = Vocabulary.of(model)
        states, regimes, channels = model.states.values(), model.regimes.values(), len(vocabulary.channels)
        rates = np.zeros((len(states), len(states)))
        for source, state in enumerate(states):
            if state.stay_days is not None:
                rates[source] = _to_one([state.next.get(name, 0) for name in model.states]) / state.stay_days
        active = [
            [model.by_state({**task.active, **regime.active.get(name, {})}) for regime in regimes]
            for name, task in model.tasks.items()
        ]
        terms = max([2, *(len(signal.levels) for signal in model.signals.values())])
        emission = np.zeros((channels, max(2, len(states)), terms))
        emission[vocabulary.first_task : vocabulary.first_judgement, ON, 0] = 1
        dispersion, concealable = np.full(channels, np.inf), np.zeros(channels)
        for channel, signal in enumerate(model.signals.values()):
            entries = (
                [signal.given["off"], signal.given["on"]] if signal.tasks else model.by_state(signal.given)
            )
            for condition, entry in enumerate(entries):
                values = _terms(entry)
                emission[channel, condition, : len(values)] = values
            dispersion[channel], concealable[channel] = signal.dispersion or np.inf, signal.concealable
        scales = [[regime.scales.get(topic.name, 1) for regime in regimes] for topic in vocabulary.channels]
        circumstances = model.circumstances.values()
        multipliers = np.array([rate_multipliers(model, each.rates) for each in circumstances], float)
        return Parameters(
            prior=_to_one([state.prior for state in states]),
            rates=rates,
            regime_prior=_to_one([regime.prior for regime in regimes]),
            pace=np.array([regime.pace for regime in regimes], float),
            active=np.array(active, float).reshape(len(model.tasks), len(regimes), len(states)),
            emission=emission,
            dispersion=dispersion,
            concealable=concealable,
            scales=np.array(scales, float),
            circumstance_rates=multipliers.reshape(len(circumstances), *rates.shape),
            circumstance_pace=np.array([each.pace for each in circumstances], float),
            circumstance_incidents=np.array([each.incidents for each in circumstances], float),
        )

    def adjusted(self, model: Model, adjustments: Adjustments) -> "Parameters":
        """These numbers with one case's own laid over them."""
        emission = self.emission.copy()
        signals, dropouts = list(model.signals.values()), [state.dropout for state in model.states.values()]
        for channel, rate in adjustments.innocent_rates:
            innocent = [True, False] if signals[channel].tasks else dropouts
            rates = emission[channel, : len(innocent), 0]
            # A warning sign may come to mean nothing for this person, but never the opposite.
            kept_on_its_side = np.where(
                rates >= rates[innocent].mean(), np.maximum(rates, rate), np.minimum(rates, rate)
            )
            rates[:] = np.where(innocent, rate, kept_on_its_side)
        prior = self.prior if adjustments.prior is None else np.array(adjustments.prior)
        return replace(self, prior=prior, pace=self.pace * adjustments.pace, emission=emission)


def rate_multipliers(model: Model, rates: Mapping[str, Mapping[str, float]]) -> Floats:
    """``[from, to]``, from the ``rates`` table of a circumstance or a policy option."""
    return np.array([[rates.get(source, {}).get(to, 1.0) for to in model.states] for source in model.states])


def _terms(entry: float | list[float] | Normal) -> Floats:
    if isinstance(entry, Normal):
        return np.array([entry.mean, entry.sd])
    return _to_one(entry) if isinstance(entry, list) else np.array([entry])


def _to_one(probabilities: list[float]) -> Floats:
    """A file's probabilities may sum to 1 only roughly."""
    return np.divide(probabilities, sum(probabilities))
