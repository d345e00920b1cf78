"""The engine's forward pass, run again for each of many versions of a model without going back to Python."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import Logs, share
from casebayes.inference.bundles import Bundles
from casebayes.inference.densities import EmissionParameters, tabulate
from casebayes.inference.emissions import TaskModel, emission_likelihoods
from casebayes.inference.events import EventSignals, tabulate_events
from casebayes.inference.filtering import forward_pass
from casebayes.inference.forward_backward import Chain, Trace, regime_posterior
from casebayes.inference.matrix_powers import fill_powers
from casebayes.inference.simd import stay_compact
from casebayes.inference.vectors import copy, total_of
from casebayes.kernels import Bools, Floats, Ints, inner, kernel


class Versions(NamedTuple):
    """Each array has a leading axis of versions. Those after ``scales`` are encoded as ``logs`` says."""

    prior: Floats
    emission: Floats
    concealable: Floats
    scales: Floats
    task_priors: Floats
    start: Floats
    start_scale: Floats


@inner
def _conclude(
    belief: Floats, scale: Floats, rewards: Floats, logs: Logs, probabilities: Floats, expected: Floats
) -> float:
    """Fill in the mean of each kind of reward, and give the log likelihood."""
    log_likelihood = regime_posterior(belief, scale, logs, probabilities)
    for kind in range(len(expected)):
        expected[kind] = 0.0
    for regime in range(len(scale)):
        total = total_of(belief[regime], logs)
        for cell in range(rewards.shape[1]):
            mass = probabilities[regime] * share(belief[regime, cell], total, logs)
            for kind in range(len(expected)):
                expected[kind] += mass * rewards[regime, cell, kind]
    return log_likelihood


@kernel
def rerun(
    versions: Versions,
    no_incident: Floats,
    incident_multipliers: Floats,
    reset_from: Floats,
    reset_to: Floats,
    rewards: Floats,
    rewards_of_history: Ints,
    signals: EmissionParameters,
    events: EventSignals,
    has_events: bool,
    tasks: TaskModel,
    cell_state: Ints,
    bundles: Bundles,
    table: Floats,
    room: Chain,
    trace: Trace,
    logs: Logs,
    log_likelihoods: Floats,
    expected: Floats,
    due: Bools,
) -> None:
    """Fill in, by history and version, the log likelihood and the mean of ``rewards`` over the last cell.

    ``rewards`` is ``[tables, versions, regimes, cells, kinds]``. The four arrays before it lead with the
    versions. Versions that are ``due`` for no history are
    skipped, and a result stays due if it may underflow. ``signals`` and ``tasks`` give the structure, and the
    numbers in ``table`` and ``room`` are overwritten.
    """
    stay_compact()
    count, regimes, width = versions.start.shape
    table_scale, probabilities, may_underflow = (
        np.empty(len(table)),
        np.empty(regimes),
        np.empty(len(due), np.bool_),
    )
    belief, scale = np.empty((len(may_underflow), regimes, width)), np.empty((len(may_underflow), regimes))
    for at in range(count):
        if not due[:, at].any():
            continue
        own = EmissionParameters(
            signals.forms,
            signals.factor_of_channel,
            signals.dispersion,
            versions.prior[at],
            versions.emission[at],
            versions.concealable[at],
        )
        tabulate(bundles, own, logs, table, table_scale)
        if has_events:
            own_events = EventSignals(
                events.is_complete, events.is_incident, events.default_credibility, versions.scales[at]
            )
            tabulate_events(
                bundles.observations, own, own_events, incident_multipliers[at], logs, table, table_scale
            )
        own_tasks = TaskModel(tasks.plan, versions.task_priors[at], tasks.manner)
        emission_likelihoods(
            bundles,
            table,
            table_scale,
            own_tasks,
            cell_state,
            has_events,
            logs,
            room.likelihood,
            room.log_scale,
        )
        fill_powers(no_incident[at], logs, room.powers)
        for history in range(len(may_underflow)):
            copy(versions.start[at], versions.start_scale[at], logs, belief[history], scale[history])
            may_underflow[history] = False
        chain = Chain(*room[:-2], reset_from[at], reset_to[at])  # The resets' are its last two fields.
        forward_pass(chain, cell_state[:0], logs, trace, belief, scale, may_underflow)
        for history in range(len(may_underflow)):
            due[history, at] = may_underflow[history]
            log_likelihoods[history, at] = _conclude(
                belief[history],
                scale[history],
                rewards[rewards_of_history[history], at],
                logs,
                probabilities,
                expected[history, at],
            )
