"""What a model's numbers imply when taken together."""

import math
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from casebayes.evidence import read_reports, views_of
from casebayes.evidence.circumstances import Schedule
from casebayes.evidence.rows import day_of, first_day_of, period_of
from casebayes.inference import Engine, replay
from casebayes.inference.exponential import transition_matrix
from casebayes.kernels import Bools, Floats
from casebayes.model import Model, Normal, Signal

_ANY_DAY = date(2026, 1, 5)
_DOUBLINGS = 24


@dataclass(frozen=True)
class IncidentOutlook:
    """The chances of an incident for someone who has just entered a state, or for a newly opened case.

    ``ever`` has no time limit. ``before_dropout`` is the share who reach an incident without first
    entering a drop-out state, and the days are those that they take.
    """

    risk: float
    risk_in_a_year: float
    ever: float
    before_dropout: float
    median_days: float | None
    mean_days: float | None


@dataclass(frozen=True)
class ReportWeight:
    """What one value of a signal says.

    The ratios set its tasks on against off, or else the riskiest state against the safest, and are
    infinite or NaN where the value is ruled out. ``risk`` is a new case's, after one ungraded report.
    """

    signal: str
    value: str
    likelihood_ratio: float
    ungraded_likelihood_ratio: float
    risk: float


@dataclass(frozen=True)
class Implications:
    """The chances of an incident, and the weights of reports, that follow from a model's numbers."""

    horizon: int
    new_case: IncidentOutlook
    states: dict[str, IncidentOutlook]
    safest: str
    riskiest: str
    signals: list[ReportWeight]
    circumstances: dict[str, float]
    """A newly opened case's risk if that circumstance, alone, starts on the day."""


class Extremes(NamedTuple):
    """The indices of the states with the lowest and the highest risk."""

    safest: int
    riskiest: int


def extremes(model: Model, horizon: int) -> Extremes:
    """The safest and riskiest states, incidents aside. Between equal risks, the file's order decides."""
    engine = Engine.of(model)
    risks = (engine.parameters.regime_prior @ engine.risk_by_cell(horizon))[engine.cells.first]
    states = [at for at, state in enumerate(model.states.values()) if not state.incident] or [0]
    ranked = sorted(states, key=lambda at: risks[at])
    return Extremes(ranked[0], ranked[-1])


def implications(model: Model, horizon: int) -> Implications:
    engine, ends, names = Engine.of(model), extremes(model, horizon), list(model.states)
    cells, parameters = engine.cells, engine.parameters
    entries = np.vstack([cells.spread(parameters.prior), np.eye(len(cells))[cells.first]])
    starts = entries[:, None, :] * parameters.regime_prior[:, None]
    dropouts = np.array([state.dropout for state in model.states.values()]) & ~cells.incident
    stopping = engine.dynamics.until_incident().copy()
    stopping[:, np.flatnonzero(dropouts[cells.state])] = 0
    reach, days = _reaching(stopping, len(cells))
    share, total_days, ever = (
        np.einsum("src,rc->s", starts, worth)
        for worth in (reach, days, _reaching(engine.dynamics.until_incident(), len(cells))[0])
    )
    means = np.divide(total_days, share, out=np.zeros_like(share), where=share > 0)
    medians = _medians(stopping, starts, share, means)
    columns = [engine.risk(starts, horizon), engine.risk(starts, 365), *map(_certain_if_near, (ever, share))]
    outlooks = [
        IncidentOutlook(risk, in_a_year, at_all, first, median if first else None, mean if first else None)
        for risk, in_a_year, at_all, first, median, mean in np.transpose([*columns, medians, means]).tolist()
    ]
    return Implications(
        horizon,
        outlooks[0],
        dict(zip(names, outlooks[1:], strict=True)),
        names[ends.safest],
        names[ends.riskiest],
        _meanings(model, ends, horizon),
        {
            name: float(engine.risk(engine.prior, horizon, _starting_today(1 << bit, one.lasts_days)))
            for bit, (name, one) in enumerate(model.circumstances.items())
        },
    )


def _starting_today(circumstances: int, lasts_days: int | None) -> Schedule:
    """The forecast begins tomorrow, so today's part of ``lasts_days`` is already spent."""
    if lasts_days is None:
        return ((0, circumstances),)
    return ((0, circumstances), (lasts_days - 1, 0)) if lasts_days > 1 else ()


def _certain_if_near(chances: Floats) -> Floats:
    return np.where(chances > 1 - 1e-9, 1.0, chances)


def _reaching(rates: Floats, cells: int) -> tuple[Floats, Floats]:
    """``[regimes, cells]``: the chance of reaching a sink, and that chance times the mean days taken."""
    chance, days = np.zeros((2, len(rates), cells))
    for regime, own in enumerate(rates):
        exits = own[:cells, cells:].sum(axis=1)
        can: Bools = exits > 0
        for _ in range(cells):
            can = can | (own[:cells, :cells][:, can] > 0).any(axis=1)
        leaving = -own[:cells, :cells][np.ix_(can, can)]
        chance[regime, can] = np.linalg.solve(leaving, exits[can])
        days[regime, can] = np.linalg.solve(leaving, chance[regime, can])
    return chance, days


def _medians(rates: Floats, starts: Floats, shares: Floats, means: Floats) -> Floats:
    """Take each ever shorter stride that leaves under half arrived. A median is under twice its mean."""
    cells, days = starts.shape[-1], np.zeros(len(starts))
    if not shares.any():
        return days
    masses = np.pad(starts, ((0, 0), (0, 0), (0, rates.shape[-1] - cells)))
    strides = [means[shares > 0].min() / 2**_DOUBLINGS]
    moves = [transition_matrix(rates, strides[0])]
    while strides[-1] < 2 * means.max():
        strides.append(2 * strides[-1])
        moves.append(moves[-1] @ moves[-1])
    for stride, move in zip(strides[::-1], moves[::-1], strict=True):
        moved = np.einsum("src,rcd->srd", masses, move)
        short = moved[..., cells:].sum(axis=(1, 2)) < shares / 2
        masses[short] = moved[short]
        days[short] += stride
    return days


def _meanings(model: Model, ends: Extremes, horizon: int) -> list[ReportWeight]:
    rows = []
    for name, signal in model.signals.items():
        if signal.tasks:
            given, mix, (low, high) = [signal.given["off"], signal.given["on"]], np.full(2, 0.5), (0, 1)
        else:
            given, mix, (low, high) = model.by_state(signal.given), Engine.of(model).parameters.prior, ends
        for value in _telling_values(signal, given[low], given[high]):
            logs = np.array([_log_density(signal, entry, value) for entry in given])
            with np.errstate(all="ignore"):
                density = np.exp(logs - logs.max())
                # A complete log's rates are already those of reports as they ordinarily come.
                trust = 1 if signal.complete else model.default_credibility
                doubted = trust * density + (1 - trust) * (mix @ density)
                rows.append((name, value, np.exp(logs[high] - logs[low]), doubted[high] / doubted[low]))
    if not rows:
        return []
    frame = pl.DataFrame([row[:2] for row in rows], ["signal", "value"], orient="row")
    reports = read_reports(frame.with_row_index("case").with_columns(date=_ANY_DAY), model)
    # A count is a whole period's only once the period is over.
    last_day = first_day_of(period_of(day_of(_ANY_DAY), model.period_days) + 1, model.period_days) - 1
    risks = replay(Engine.of(model), reports, views_of(np.arange(len(rows)), last_day), horizon).risks
    return [
        ReportWeight(name, value, float(ratio), float(ungraded), risk)
        for (name, value, ratio, ungraded), risk in zip(rows, risks.tolist(), strict=True)
    ]


_Entry = float | list[float] | Normal


def _telling_values(signal: Signal, *entries: _Entry) -> list[str]:
    """Every value, or for a number, those typical of each side."""
    if signal.kind == "measure":
        return list(dict.fromkeys(f"{entry.mean:g}" for entry in entries if isinstance(entry, Normal)))
    if signal.kind == "count":
        typical = {max(1, round(entry)) for entry in entries if isinstance(entry, int | float)}
        return [str(count) for count in sorted({0, *typical})]
    return ["yes"] if signal.kind == "event" else signal.levels or ["yes", "no"]


def _log_density(signal: Signal, entry: _Entry, value: str) -> float:
    if isinstance(entry, Normal):
        return -0.5 * ((float(value) - entry.mean) / entry.sd) ** 2 - math.log(entry.sd)
    if isinstance(entry, list):
        return _log(entry[signal.levels.index(value)])
    if signal.kind in ("binary", "event"):
        return _log(entry if value == "yes" else 1 - entry)
    # Terms that are the same under every condition are left out.
    count, k = int(value), signal.dispersion
    rising = count * _log(entry) if count else 0.0
    return rising - (entry if k is None else (count + k) * math.log1p(entry / k))


def _log(chance: float) -> float:
    return math.log(chance) if chance > 0 else -math.inf
