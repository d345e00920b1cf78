"""Which assumptions the risk and the advice hang on: each number in turn at both ends of its range."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, gammaincinv, ndtri

from casebayes.decision.losses import expected_harms, loss_matrix
from casebayes.decision.policy import Policy
from casebayes.evidence import Histories, Reports
from casebayes.evidence.adjustments import Adjustments, group_by_adjustments
from casebayes.evidence.circumstances import Outlook, Schedule
from casebayes.evidence.model_cache import derived
from casebayes.inference import Engine, filter_histories, schedule_for
from casebayes.inference.arithmetic import normalise
from casebayes.kernels import Floats, Ints, Records
from casebayes.model import Model
from casebayes.progress import Progress, silent
from casebayes.uncertainty.ensemble import Ensemble
from casebayes.uncertainty.intervals import MOST_ENTRIES, entries_of, in_batches
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import Key, Sort, groups_of

_EDGE = 1e-9
_UNNOTICED = 1e-9


@dataclass(frozen=True)
class End:
    """What follows from one end of a number's range, with the other numbers as they are."""

    value: float
    risk: float
    """For several cases, their mean."""
    advice_changes: int | None
    """The number of cases whose best option would be another."""
    option: str | None
    """The commonest of those other options."""
    regret: float | None
    """The expected loss of keeping to the advice, over all the cases."""
    lead_lost: float | None
    """The largest share of its lead over the next best that any case's best option would lose."""


@dataclass(frozen=True)
class Assumption:
    """One number of a model, and the risk and advice at each end of its plausible range."""

    key: Key
    sort: Sort
    value: float
    weight: float | None
    """``None`` if the file gives none, and the range comes from an assumed one."""
    low: End
    high: End

    @property
    def risk_swing(self) -> float:
        """The larger risk over the smaller."""
        least, most = sorted((self.low.risk, self.high.risk))
        return most / least if least else np.inf if most else 1.0

    @property
    def advice_swing(self) -> tuple[float, float]:
        ends = (self.low, self.high)
        return max(end.regret or 0 for end in ends), max(end.lead_lost or 0 for end in ends)


class Ranking(NamedTuple):
    """A model's numbers, ordered by how far each can move the risk, and the advice."""

    risk: float
    advice: dict[str, int]
    """How many cases each option is best for, budgets aside."""
    by_risk: list[Assumption]
    by_advice: list[Assumption]


class _Sums(NamedTuple):
    """Totals over the cases, for each variant of the model."""

    risk: Floats
    regret: Floats
    lead_lost: Floats
    switched: Ints
    """``[versions, options]``"""
    advice: Ints
    """``[options]``"""


def rank_assumptions(
    model: Model,
    parts: Sequence[tuple[Reports, Records]],
    horizon: int,
    level: float,
    policy: Policy | None,
    progress: Progress = silent,
) -> Ranking:
    """For views that have a result. Of shares that sum to 1, only the one that matters most is listed."""
    space = derived(model, _whole_space)
    entries = np.flatnonzero([entry.key is not None for entry in space.entries])
    ends = _ends(space, level)[:, entries].T.ravel()
    moved, options = np.repeat(entries, 2), list(policy.options) if policy else []
    risk, regret, lead_lost = np.zeros((3, len(ends) + 1))
    sums = _Sums(
        risk,
        regret,
        lead_lost,
        np.zeros((len(ends) + 1, len(options)), np.int64),
        np.zeros(len(options), np.int64),
    )
    size, cases = max(1, MOST_ENTRIES // 8 // entries_of(model)), sum(len(views) for _, views in parts)
    starts, done = range(0, max(len(ends), 1), size), 0
    for start in starts:
        some = slice(start, start + size)
        plain = Ensemble(model, space.parameters(_variants(space, moved[some], ends[some])))
        # The first version is the model itself, and is counted with the first stretch alone.
        own = np.arange(start + bool(start), start + len(plain))
        for batch, expected in (
            found for part in parts for found in _expectations(plain, *part, horizon, policy)
        ):
            _add(sums, own, expected, with_base=not start)
            done += len(batch)
            progress(done / (cases * len(starts)), "Trying each assumption at its extremes")

    def end(at: int) -> End:
        value, risk = float(ends[at - 1]), float(sums.risk[at] / cases)
        if not policy:
            return End(value, risk, None, None, None, None)
        changes = int(sums.switched[at].sum())
        option = options[sums.switched[at].argmax()] if changes else None
        return End(value, risk, changes, option, float(sums.regret[at]), float(sums.lead_lost[at]))

    by_group: dict[int, list[Assumption]] = {}
    for at, place in enumerate(entries.tolist()):
        entry, group = space.entries[place], space.groups[space.group[place]]
        found = Assumption(
            entry.key or (), group.sort, entry.value, group.weight, end(2 * at + 1), end(2 * at + 2)
        )
        by_group.setdefault(int(space.group[place]), []).append(found)
    by_risk = [max(group, key=lambda one: one.risk_swing) for group in by_group.values()]
    by_advice = [max(group, key=lambda one: one.advice_swing) for group in by_group.values()]
    return Ranking(
        float(sums.risk[0] / cases),
        {option: count for option, count in zip(options, sums.advice.tolist(), strict=True) if count},
        sorted((one for one in by_risk if one.risk_swing > 1 + _UNNOTICED), key=lambda one: -one.risk_swing),
        sorted(
            (one for one in by_advice if max(one.advice_swing) > _UNNOTICED),
            key=lambda one: one.advice_swing,
            reverse=True,
        ),
    )


def _whole_space(model: Model) -> ParameterSpace:
    return ParameterSpace(model, groups_of(model))


def _ends(space: ParameterSpace, level: float) -> Floats:
    """``[low or high, entries]``: the quantiles that each number's weight gives it."""
    tails = np.array([[1 - level], [1 + level]]) / 2
    with np.errstate(all="ignore"):
        shares = np.clip(betaincinv(space.strength, space.size - space.strength, tails), _EDGE, 1 - _EDGE)
        scales = space.start * np.maximum(gammaincinv(space.size, tails) / space.size, _EDGE) ** space.power
    locations = space.start + space.unit * ndtri(tails) / np.sqrt(space.size)
    return np.sort(np.select([space.is_share, space.is_location], [shares, locations], scales), axis=0)


def _variants(space: ParameterSpace, entries: Ints, values: Floats) -> Floats:
    """The model's own values, then each with one entry moved, and its fellow shares kept in proportion."""
    variants = np.tile(space.start, (len(entries) + 1, 1))
    for variant, entry, value in zip(variants[1:], entries, values, strict=True):
        if space.is_share[entry]:
            variant[entry] = 0
            fellows = space.group == space.group[entry]
            variant[fellows] *= (1 - value) / variant[fellows].sum()
        variant[entry] = value
    return variants


def _expectations(
    plain: Ensemble, reports: Reports, views: Records, horizon: int, policy: Policy | None
) -> Iterator[tuple[Ints, Floats]]:
    """In batches, ``[cases, versions, risk and then each option's loss]``."""
    for adjustments, places in group_by_adjustments(reports, views).items():
        work = _expectation_work(plain.adjusted(adjustments), reports, adjustments, horizon, policy)
        yield from in_batches(reports, views, places, len(plain), work)


def _expectation_work(
    ensemble: Ensemble, reports: Reports, adjustments: Adjustments, horizon: int, policy: Policy | None
) -> Callable[[Records], Floats]:
    """Whether a case's plans count is settled once, by the model's own numbers."""
    engine = Engine.of(reports.model).adjusted(adjustments)
    horizons = (horizon, policy.horizon_days if policy else horizon)

    @lru_cache(maxsize=64)
    def rewards(for_risk: Schedule, for_losses: Schedule) -> Floats:
        """``[versions, regimes, cells, risk and then each option's loss]``"""
        risks = ensemble.dynamics.risks_by_cell(horizon, [for_risk])[0, ..., None]
        if not policy:
            return risks
        own = loss_matrix(engine, policy)
        prices = (own.intrusion + own.cost).reshape(*engine.prior.shape, -1)
        return np.concatenate(
            [risks, expected_harms(ensemble.dynamics, policy, [for_losses])[0] + prices], -1
        )

    def work(views: Records) -> Floats:
        histories = Histories(reports, views)
        evidence, outlooks = histories.evidence(), histories.circumstances.outlooks
        if outlooks.distinct == [Outlook()]:
            return ensemble.run(evidence, rewards((), ())).expected
        beliefs = normalise(filter_histories(engine, evidence).final)[0]
        places: dict[tuple[Schedule, ...], int] = {}
        of_view = [
            places.setdefault(
                tuple(schedule_for(engine, belief, outlooks.distinct[own], days) for days in horizons),
                len(places),
            )
            for belief, own in zip(beliefs, outlooks.of_view, strict=True)
        ]
        return ensemble.run(
            evidence, np.stack([rewards(*pair) for pair in places]), np.array(of_view)
        ).expected

    return work


def _add(sums: _Sums, versions: Ints, expected: Floats, with_base: bool) -> None:
    base = expected[:, :1]
    expected = np.where(np.isnan(expected), base, expected)[:, not with_base :]
    sums.risk[versions] += expected[..., 0].sum(axis=0)
    if not len(sums.advice):
        return
    losses, advised = expected[..., 1:], base[..., 1:].argmin(axis=-1)
    is_advised = advised[..., None] == np.arange(len(sums.advice))

    def lead(of: Floats) -> Floats:
        return np.asarray(np.where(is_advised, np.inf, of).min(axis=-1) - (of * is_advised).sum(axis=-1))

    now, before = lead(losses), lead(base[..., 1:])
    sums.advice[:] += with_base * is_advised.sum(axis=(0, 1))
    sums.regret[versions] += np.maximum(-now, 0).sum(axis=0)
    best = losses.argmin(axis=-1)[..., None] == np.arange(len(sums.advice))
    sums.switched[versions] += (best & (now < 0)[..., None]).sum(axis=0)
    kept = np.divide(now, before, out=np.ones(now.shape), where=(before > 0) & np.isfinite(before))
    sums.lead_lost[versions] = np.maximum(sums.lead_lost[versions], np.clip(1 - kept, 0, 1).max(axis=0))
