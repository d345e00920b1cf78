"""The gradient of the event signals' part of the likelihood: the inverse of ``inference.events``."""

import numpy as np

from casebayes.evidence.circumstances import members_of
from casebayes.evidence.vocabulary import Form
from casebayes.inference import Engine
from casebayes.kernels import Floats, Ints, Records
from casebayes.model.schema import DAYS_PER_YEAR

EventStatistics = tuple[dict[str, Floats], dict[str, Floats]]
"""What to add to some fields of ``ParameterTables``: for the score, and for the amount of data seen."""


def event_statistics(engine: Engine, observations: Records, occupied: Floats, sets: Ints) -> EventStatistics:
    """From the expected times that each observation was made in each ``[regime, state]``.

    Exposed events are taken at their word, as ``event_likelihood.with_logs_believed`` leaves them.
    """
    own, vocabulary = engine.parameters, engine.vocabulary
    members, states = members_of(sets, len(engine.model.circumstances)), len(own.prior)
    is_event = vocabulary.forms[observations["channel"]] == Form.EVENT
    is_exposure = is_event & (observations["value"] == 0)

    days = np.zeros((len(sets), *occupied.shape[1:]))
    exposures = observations[is_exposure]
    np.add.at(days, exposures["detail"] - 1, occupied[is_exposure] * exposures["coverage"][:, None, None])
    expected, expected_incidents = _expected(engine, sets, days)

    events = observations[is_event & ~is_exposure]
    channel, exposed, credibility = events["channel"], events["detail"] > 0, events["credibility"]
    counts = occupied[is_event & ~is_exposure] * events["value"][:, None, None]
    yearly = own.emission[channel, :states, 0]
    mean, trust = yearly @ own.prior, np.where(exposed, 1, credibility)
    truth = trust[:, None, None] * own.scales[channel, :, None] * yearly[:, None]
    believed = counts * truth / (truth + ((1 - trust) * mean)[:, None, None])
    # Where there is no exposure, the mean rate divides the rate of an event that is believed.
    total = counts.sum(axis=(1, 2))
    on_mean = (total * exposed - believed.sum(axis=(1, 2)))[:, None] * own.prior * yearly / mean[:, None]

    happened, through_mean = np.zeros(expected.shape), np.zeros((len(expected), states))
    np.add.at(happened, channel, believed)
    np.add.at(through_mean, channel, on_mean)
    incidents = (total * exposed * vocabulary.is_incident[channel]) @ members[events["detail"] - 1]
    score = _by_field(engine, happened - expected, incidents - expected_incidents)
    score["emission"][:, :states, 0] += through_mean
    score["prior"] = through_mean.sum(axis=0)
    # Half of each, so that what happened and what was expected can be added up apart.
    return score, _by_field(engine, (happened + expected) / 2, (incidents + expected_incidents) / 2)


def silence_statistics(engine: Engine, circumstances: int, moves: Floats) -> EventStatistics:
    """From the expected ``moves[regimes, from, to]`` into periods in which every complete log was empty."""
    days = engine.cells.gather(moves.sum(axis=1)[:, : len(engine.cells)]) * engine.model.period_days
    expected, incidents = _expected(engine, np.array([circumstances]), days[None])
    return _by_field(engine, -expected, -incidents), _by_field(engine, expected / 2, incidents / 2)


def _expected(engine: Engine, sets: Ints, days: Floats) -> tuple[Floats, Floats]:
    """The logged events to expect in ``days[sets, regimes, states]`` of exposure.

    Gives them by ``[channel, regime, state]``, and then the incidents among them under each circumstance.
    """
    own, vocabulary = engine.parameters, engine.vocabulary
    rates = own.scales[:, :, None] * own.emission[:, None, : len(own.prior), 0] / DAYS_PER_YEAR
    rates *= vocabulary.is_complete[:, None, None]
    multiplied = days * engine.dynamics.incident_multipliers(sets)[:, None, None]
    exposure = np.where(vocabulary.is_incident[:, None, None], multiplied.sum(axis=0), days.sum(axis=0))
    incidents = (multiplied * rates[vocabulary.is_incident].sum(axis=0)).sum(axis=(1, 2))
    return rates * exposure, incidents @ members_of(sets, len(engine.model.circumstances))


def _by_field(engine: Engine, events: Floats, incidents: Floats) -> dict[str, Floats]:
    """Share out a statistic of ``events[channels, regimes, states]`` to the numbers that multiply them."""
    emission = np.zeros(engine.parameters.emission.shape)
    emission[:, : events.shape[2], 0] = events.sum(axis=1)
    return {"emission": emission, "scales": events.sum(axis=2), "circumstance_incidents": incidents}
