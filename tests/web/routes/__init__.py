"""Who should reach each route, written apart from the rules. Each app has a file with ``EXPECTED``."""

from collections.abc import Callable
from dataclasses import dataclass

ROLES = "analyst supervisor modeller auditor administrator"
ANYONE = f"anonymous {ROLES}"


@dataclass(frozen=True)
class Expect:
    """``arguments(unit, user)`` gives the URL's arguments; ``case_id`` is filled in with ``unit.case``.

    An admitted role must get a page or a redirect, or else ``status``. ``token`` asks with a bearer token.
    """

    roles: str
    method: str = "get"
    arguments: Callable = lambda unit, user: {}
    status: int | None = None
    token: bool = False
