"""Telling a caller how far long work has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share of the work that is done, and what is being done. It may raise, to stop the work."""


def silent(done: float, doing: str) -> None:
    """The default callback, which reports nothing."""


def within(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """A callback for one step of the work, which runs from ``start`` to ``end`` of the whole."""
    return lambda done, doing: progress(start + (end - start) * done, prefix + doing)
