"""The options for one case: which is best, how firmly, and until when."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import numpy as np

from casebayes.decision.enquiries import EnquiryValue
from casebayes.decision.losses import TIE, LossMatrix, best_of
from casebayes.decision.plan import Pin
from casebayes.decision.policy import Policy
from casebayes.decision.result import StoredResult
from casebayes.decision.review import NextReview
from casebayes.inference.arithmetic import log, normalise
from casebayes.kernels import Floats
from casebayes.reporting.document import Document, Notice

_TILTS = np.geomspace(1e-3, 1e3, 600)
_LEAST_RISK = 1e-12


@dataclass(frozen=True, slots=True)
class OptionLoss:
    option: str
    label: str
    expected_loss: float
    harm: float
    intrusion: float
    cost: float
    switch_cost: float | None
    """The cost at which it would stop being, or become, the best; ``None`` if no cost would do that."""
    incidents: float | None = None
    """How many incidents the case is expected to bring under it, within the policy's horizon."""
    ruled_out: bool = False
    """A supervisor has forbidden it, or pinned another."""


@dataclass(frozen=True, slots=True)
class Switch:
    """The advice would become ``option`` if some figure passed ``at``."""

    at: float
    option: str


@dataclass(frozen=True, slots=True)
class Switches:
    """The nearest change of advice on each side, where there is one."""

    below: Switch | None
    above: Switch | None


@dataclass(frozen=True, repr=False)
class Advice(StoredResult):
    """The options for one case taken alone, the enquiries worth making, and the date to look again."""

    case: str
    model: str
    policy: str
    illustrative: bool
    as_of: date
    horizon_days: int
    """The days that the expected losses cover."""
    risk: float
    risk_horizon_days: int
    option: str
    runner_up: str | None
    margin: float | None
    options: tuple[OptionLoss, ...]
    risk_switches: Switches
    """The risks at which the advice would change."""
    intrusion_switches: Switches
    """The multiples of the policy's intrusions at which the advice would change."""
    enquiries: tuple[EnquiryValue, ...]
    """Basic checks first, then the best first."""
    look_again: NextReview
    panel: tuple[str, ...]
    """Why the case goes to the panel: its reasons for attention, and ``held``."""
    risk_at_large: float | None = None
    """For a person who is held: the risk if they were not."""
    release_date: date | None = None
    option_at_large: str | None = None
    """What the advice would be if they were not held."""
    incidents_if_left: float | None = None
    """How many incidents the case is expected to bring within the policy's horizon, if nothing is done."""
    act_now: tuple[str, ...] = ()
    """The reasons to act today, whatever the figures say: ``escalation`` or ``red_flag``."""
    pins: tuple[Pin, ...] = ()
    """The supervisors' rulings that the advice keeps within."""
    provenance: tuple[Notice, ...] = ()
    """What is known of the numbers of a model that was learned from records."""

    def summary(self) -> str:
        from casebayes.decision.report.advice import summary

        return summary(self)

    def to_document(self) -> Document:
        from casebayes.decision.report.advice import advice_report

        return advice_report(self)

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(option) for option in self.options]


def option_losses(
    belief: Floats, matrix: LossMatrix, policy: Policy, allowed: Collection[str], incidents: Sequence[float]
) -> tuple[OptionLoss, ...]:
    harm, intrusion, total = belief @ matrix.harm, belief @ matrix.intrusion, belief @ matrix.total
    rivals, rows = np.where([name in allowed for name in policy.options], total, np.inf), []
    for at, (name, option) in enumerate(policy.options.items()):
        switch = float(option.cost + np.delete(rivals, at).min(initial=np.inf) - total[at])
        parts = float(total[at]), float(harm[at]), float(intrusion[at]), option.cost
        switch_cost = switch if name in allowed and 0 <= switch < np.inf else None
        rows.append(OptionLoss(name, option.label, *parts, switch_cost, incidents[at], name not in allowed))
    return tuple(rows)


def intrusion_switches(belief: Floats, matrix: LossMatrix, names: list[str]) -> Switches:
    total, intrusion = belief @ matrix.total, belief @ matrix.intrusion
    best = best_of(total)
    extra = intrusion - intrusion[best]
    crossings = [
        (bool(extra[at] > 0), Switch(float(1 - (total[at] - total[best]) / extra[at]), names[at]))
        for at in np.flatnonzero(np.abs(extra) > TIE * intrusion.max())
    ]
    below = [switch for is_below, switch in crossings if is_below and switch.at > 0]
    above = [switch for is_below, switch in crossings if not is_below]
    return Switches(
        max(below, key=lambda switch: switch.at, default=None),
        min(above, key=lambda switch: switch.at, default=None),
    )


def risk_switches(belief: Floats, matrix: LossMatrix, risks: Floats, names: list[str]) -> Switches:
    """Move the risk as evidence would: weigh each hidden condition by a power of its own risk."""
    total, danger = matrix.total, np.log(np.maximum(risks, _LEAST_RISK))
    best = best_of(belief @ total)

    def tilted(powers: Floats) -> Floats:
        return normalise((log(belief) + powers[:, None] * danger)[:, None])[0][:, 0]

    def nearest(powers: Floats) -> Switch | None:
        found = None
        for _ in range(5):
            beliefs = tilted(powers)
            losses = beliefs @ total
            beaten = losses[:, best] > losses.min(axis=1) * (1 + TIE)
            if not beaten.any():
                break
            first = int(beaten.argmax())
            found = Switch(float(beliefs[first] @ risks), names[best_of(losses[first])])
            powers = np.linspace(powers[first - 1] if first else 0, powers[first], 200)
        return found

    return Switches(nearest(-_TILTS), nearest(_TILTS))
