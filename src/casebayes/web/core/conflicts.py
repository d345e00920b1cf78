"""Two people editing one thing. Neither may undo the other's work without having been shown it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from casebayes.errors import InputError

Key = TypeVar("Key")


class EditConflictError(InputError):
    """Someone else got there first. Show the form again with what the user typed, and what has changed."""


def clashing(
    mine: Mapping[Key, object], seen: Callable[[Key], object], now: Callable[[Key], object]
) -> list[Key]:
    """Which of my changes would replace a value that is no longer the one I saw, nor the one I want."""
    return [key for key, value in mine.items() if now(key) not in (value, seen(key))]
