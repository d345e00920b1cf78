"""The options for one case: which is best, how firmly, and until when."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np

from casebayes.decision.enquiries import EnquiryValue
from casebayes.decision.losses import TIE, LossMatrix
from casebayes.decision.policy import Policy
from casebayes.decision.result import StoredResult
from casebayes.evidence.rows import date_of, day_of, first_day_of, period_of
from casebayes.inference import Engine
from casebayes.inference.arithmetic import log, normalise
from casebayes.inference.generator import transition
from casebayes.kernels import Floats
from casebayes.reporting.document import Document

_TILTS = np.geomspace(1e-3, 1e3, 600)
_LEAST_RISK = 1e-12

ReviewReason = Literal["routine", "advice_changes", "risk_builds", "evidence_stale", "override_contradicted"]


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


@dataclass(frozen=True, slots=True)
class NextReview:
    by: date
    reason: ReviewReason
    option: str | None = None
    """What the advice becomes then, if that is the reason."""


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
    """Best first."""
    look_again: NextReview
    panel: tuple[str, ...]
    """The kinds of flag that send the case to the panel."""

    def summary(self) -> str:
        from casebayes.decision.report.advice import summary

        return summary(self)

    def to_document(self) -> Document:
        from casebayes.decision.report.advice import advice_report

        return advice_report(self)

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(option) for option in self.options]


def best_of(losses: Floats) -> int:
    """The position of the least loss; on a tie, the first."""
    return int((losses <= losses.min() * (1 + TIE)).argmax())


def option_losses(belief: Floats, stakes: LossMatrix, policy: Policy) -> tuple[OptionLoss, ...]:
    harm, intrusion, total = belief @ stakes.harm, belief @ stakes.intrusion, belief @ stakes.total
    rows = []
    for at, (name, option) in enumerate(policy.options.items()):
        switch = float(option.cost + np.delete(total, at).min(initial=np.inf) - total[at])
        parts = float(total[at]), float(harm[at]), float(intrusion[at]), option.cost
        rows.append(OptionLoss(name, option.label, *parts, switch if 0 <= switch < np.inf else None))
    return tuple(rows)


def intrusion_switches(belief: Floats, stakes: LossMatrix, names: list[str]) -> Switches:
    total, intrusion = belief @ stakes.total, belief @ stakes.intrusion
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


def risk_switches(belief: Floats, stakes: LossMatrix, risks: Floats, names: list[str]) -> Switches:
    """Move the risk as evidence would: weigh each hidden condition by a power of its own risk."""
    total, danger = stakes.total, np.log(np.maximum(risks, _LEAST_RISK))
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


def look_again(
    engine: Engine, belief: Floats, stakes: LossMatrix, policy: Policy, as_of: date, stale_on: date | None
) -> NextReview:
    """The first date on which, with no news at all, there is a reason to look."""
    reviews = [NextReview(as_of + timedelta(policy.review_days), "routine")]
    if stale_on is not None:
        reviews.append(NextReview(max(stale_on, as_of), "evidence_stale"))

    by_regime = belief.reshape(len(engine.prior), 1, -1)
    cells, a_day = len(engine.cells), transition(engine.until_incident, 1)
    masses = by_regime @ a_day[:, :cells]
    for days in range(1, policy.review_days):
        if masses[..., cells:].sum() >= policy.review_risk:
            reviews.append(NextReview(as_of + timedelta(days), "risk_builds"))
            break
        masses = masses @ a_day

    length, total = engine.model.period_days, stakes.total
    best, today = best_of(belief @ total), day_of(as_of)
    for start in range(
        first_day_of(period_of(today, length) + 1, length), today + policy.review_days, length
    ):
        by_regime = by_regime @ engine.moves.quiet[:, 0]
        if not by_regime.any():
            break
        by_regime /= by_regime.sum()
        if (then := best_of(by_regime.ravel() @ total)) != best:
            reviews.append(NextReview(date_of(start), "advice_changes", list(policy.options)[then]))
            break
    return min(reviews, key=lambda review: review.by)
