"""Remember what was worked out from the models in recent use."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from casebayes.model import Model

_Derived = TypeVar("_Derived")


class _Identity:
    """Models hold dicts, so they cannot be hashed; they are frozen, so identity will do."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __hash__(self) -> int:
        return id(self.model)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.model is self.model


@lru_cache(maxsize=32)
def _build(identity: _Identity, build: Callable[[Model], Any]) -> Any:
    return build(identity.model)


def derived(model: Model, build: Callable[[Model], _Derived]) -> _Derived:
    """``build(model)``, worked out once for as long as the model stays in use."""
    built: _Derived = _build(_Identity(model), build)
    return built
