"""Checks on figures that people type. Each fault names its argument, so a form can place it."""

from typing import NoReturn

from casebayes.errors import Fault, InputError

# Far beyond real use, and near enough to 1 that no product of them overflows.
SMALLEST_RATE = 1e-15
LARGEST_COUNT = 1e15


def refuse(argument: str, problem: str) -> NoReturn:
    raise InputError("These figures cannot be used.", [Fault(argument, problem, parameter=argument)])


def within(argument: str, value: float, low: float, high: float, advice: str = "") -> float:
    if not low <= value <= high:
        refuse(argument, f"got {value:g}; expected a number from {low:g} to {high:g}{advice}")
    return float(value)


def whole(argument: str, value: float, least: int, most: int) -> int:
    if not least <= value <= most or value != int(value):
        refuse(argument, f"got {value}; expected a whole number from {least:,} to {most:,}")
    return int(value)


def share(argument: str, value: float) -> float:
    """A proportion that may be 0 or 1."""
    return within(argument, value, 0, 1, _percent_advice(value))


def rate(argument: str, value: float) -> float:
    """A proportion that is neither 0 nor 1."""
    if not 0 < value < 1:
        refuse(argument, f"got {value:g}; expected a number above 0 and below 1{_percent_advice(value)}")
    return within(argument, value, SMALLEST_RATE, 1)


def count(argument: str, value: float) -> float:
    return within(argument, value, 0, LARGEST_COUNT)


def multiple(argument: str, value: float) -> float:
    """Check a ratio of costs or likelihoods, which must be above 0."""
    if not value > 0:
        refuse(argument, f"got {value:g}; expected a number above 0")
    return within(argument, value, 1e-30, 1e30)


def ordered(argument: str, low: float, high: float) -> tuple[float, float]:
    if low > high:
        refuse(argument, f"got {low:g} then {high:g}; expected the lower figure first")
    return low, high


def only_one(purpose: str, **arguments: object) -> str | None:
    """The name of the argument that was given, refusing two that would say the same thing."""
    given = [name for name, value in arguments.items() if value is not None]
    if len(given) > 1:
        refuse(given[1], f"{' and '.join(given)} each set {purpose}; give only one")
    return given[0] if given else None


def _percent_advice(value: float) -> str:
    return f" (write {value:g}% as {value / 100:g})" if 1 < value < 100 else ""
