"""The engine's forward pass, run again for each of many versions of a model without going back to Python."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import Logs, share
from casebayes.inference.bundles import Bundles
from casebayes.inference.densities import Signals, tabulate
from casebayes.inference.emissions import Tasks, weigh
from casebayes.inference.events import EventSignals, tabulate_events
from casebayes.inference.filtering import carry_forward
from casebayes.inference.forward_backward import Chain, Trace, regime_odds
from casebayes.inference.matrix_powers import climb
from casebayes.inference.simd import stay_compact
from casebayes.inference.vectors import copy, total_of
from casebayes.kernels import Bools, Floats, Ints, inner, kernel


class Versions(NamedTuple):
    """Each array has a leading axis of versions. Those after ``scales`` are held as ``logs`` says."""

    prior: Floats
    given: Floats
    concealable: Floats
    scales: Floats
    task_odds: Floats
    start: Floats
    start_scale: Floats


@inner
def _conclude(
    belief: Floats, scale: Floats, rewards: Floats, logs: Logs, odds: Floats, expected: Floats
) -> float:
    """Fill in the mean of each kind of reward, and give the log likelihood."""
    log_likelihood = regime_odds(belief, scale, logs, odds)
    for kind in range(len(expected)):
        expected[kind] = 0.0
    for regime in range(len(scale)):
        total = total_of(belief[regime], logs)
        for cell in range(rewards.shape[1]):
            mass = odds[regime] * share(belief[regime, cell], total, logs)
            for kind in range(len(expected)):
                expected[kind] += mass * rewards[regime, cell, kind]
    return log_likelihood


@kernel
def rerun(
    versions: Versions,
    quiet_moves: Floats,
    incident_multipliers: Floats,
    gathered: Floats,
    dealt: Floats,
    rewards: Floats,
    rewards_of_history: Ints,
    signals: Signals,
    events: EventSignals,
    has_events: bool,
    tasks: Tasks,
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
    skipped, and a result stays due if it is fragile. ``signals`` and ``tasks`` give the structure, and the
    numbers in ``table`` and ``room`` are overwritten.
    """
    stay_compact()
    count, regimes, width = versions.start.shape
    table_scale, odds, fragile = np.empty(len(table)), np.empty(regimes), np.empty(len(due), np.bool_)
    belief, scale = np.empty((len(fragile), regimes, width)), np.empty((len(fragile), regimes))
    for at in range(count):
        if not due[:, at].any():
            continue
        own = Signals(
            signals.forms,
            signals.factor_of_channel,
            signals.dispersion,
            versions.prior[at],
            versions.given[at],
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
        own_tasks = Tasks(tasks.plan, versions.task_odds[at], tasks.manner)
        weigh(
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
        climb(quiet_moves[at], logs, room.ladder)
        for history in range(len(fragile)):
            copy(versions.start[at], versions.start_scale[at], logs, belief[history], scale[history])
            fragile[history] = False
        chain = Chain(*room[:-2], gathered[at], dealt[at])  # The events' are its last two fields.
        carry_forward(chain, cell_state[:0], logs, trace, belief, scale, fragile)
        for history in range(len(fragile)):
            due[history, at] = fragile[history]
            log_likelihoods[history, at] = _conclude(
                belief[history],
                scale[history],
                rewards[rewards_of_history[history], at],
                logs,
                odds,
                expected[history, at],
            )
