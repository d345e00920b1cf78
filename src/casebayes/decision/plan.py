"""A plan, with its inputs and everything worked out from it, as plain values that can be stored."""

from dataclasses import dataclass
from datetime import date
from typing import Any


@dataclass(frozen=True, slots=True)
class Pin:
    """A supervisor's ruling that a case must get an option or, with ``forbid``, must not."""

    case: str
    option: str
    reason: str
    forbid: bool = False


@dataclass(frozen=True, slots=True)
class Move:
    """A case's option in one plan and in another. ``None`` is no option, or not in that plan."""

    case: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Placement:
    """One case in a plan. With no result it has no losses, and no option unless one is pinned."""

    case: str
    option: str | None
    expected_loss: dict[str, float] | None
    """By option."""
    risk: float | None
    """The chance of an incident within the policy's horizon if nothing is done."""
    panel: tuple[str, ...]
    """Why it goes to the panel: ``no_result``, or kinds of flag."""
    error: str | None


@dataclass(frozen=True, slots=True)
class OptionTotal:
    option: str
    label: str
    cases: int
    harmless: float | None
    """Of those with a result, how many are expected to cause no incident even if nothing is done."""
    harm: float
    intrusion: float
    cost: float


@dataclass(frozen=True, slots=True)
class CurvePoint:
    budget: float
    expected_loss: float
    bound: float


@dataclass(frozen=True, slots=True)
class Resource:
    resource: str
    budget: float
    used: float
    price: float
    """The loss saved by a unit at the margin, were cases divisible."""
    one_more_saves: float | None = None
    """The loss saved by exactly one more unit."""
    one_more_moves: tuple[Move, ...] = ()
    curve: tuple[CurvePoint, ...] = ()
    """The least loss at other budgets of this resource, with the rest unchanged."""


@dataclass(frozen=True, slots=True)
class PinEffect:
    """What a ruling costs, against the best plan under all the other rulings."""

    pin: Pin
    cost: float | None
    displaced: tuple[Move, ...]


@dataclass(frozen=True, slots=True)
class NearMiss:
    """A case that would do better under an option that there was no room for."""

    case: str
    option: str
    wanted: str
    benefit: float
    tied: bool
    """An equal case got it."""


@dataclass(frozen=True, slots=True)
class Adoption:
    by: str
    on: date
    dissent: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Plan:
    """Totals cover the cases that have a result. A figure that was not worked out is ``None`` or empty."""

    as_of: date | None
    horizon_days: int
    illustrative: bool
    expected_loss: float
    bound: float
    """Proven: no plan within these budgets and rulings has less expected loss."""
    gap: float
    """How far the plan may be from the best, as a share of its expected loss."""
    exact: bool
    timed_out: bool
    """The time limit cut a search short, or left one out."""
    options: tuple[OptionTotal, ...]
    resources: tuple[Resource, ...]
    panel: tuple[str, ...]
    """The cases that people must look at, whatever option is shown for them."""
    pins: tuple[PinEffect, ...]
    pins_cost: float | None
    """Of all the rulings together, against the best plan with none."""
    displaced: tuple[Move, ...]
    """The other cases that the rulings move."""
    near_misses: tuple[NearMiss, ...]
    changes: tuple[Move, ...] | None
    """From the previous plan, if one was given."""
    cases: tuple[Placement, ...]
    models: tuple[str, ...]
    policies: tuple[dict[str, Any], ...]
    adoption: Adoption | None
