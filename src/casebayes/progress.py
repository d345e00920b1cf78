"""Telling a caller how far long work has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is being done. It may raise, to stop the work."""


def silent(done: float, doing: str) -> None:
    """For callers that do not ask."""


def within(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """For a part of the work, which runs from ``start`` to ``end`` of the whole."""
    return lambda done, doing: progress(start + (end - start) * done, prefix + doing)
