"""The visitor's own address, as a TLS proxy reports it. Wrong passwords are counted against that address."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from casebayes.errors import InputError
from casebayes.web.core import environment

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKUPS = 10


class BehindProxy:
    """WSGI middleware that believes ``X-Forwarded-For`` from the addresses in ``CASEBAYES_PROXY`` alone."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self._networks, self._looked_up = environment.proxies(), time.monotonic()
        self._has_warned = False

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if forwarded := environ.pop("HTTP_X_FORWARDED_FOR", ""):
            if self._is_proxy(environ["REMOTE_ADDR"]):
                # The proxy adds the last hop. Any before it are the visitor's own claims.
                environ["REMOTE_ADDR"] = _address_in(forwarded.rpartition(",")[2]) or environ["REMOTE_ADDR"]
            elif not self._has_warned:
                self._has_warned = True
                logger.error(f"X-Forwarded-For came from {environ['REMOTE_ADDR']}: not in CASEBAYES_PROXY")
        return self._application(environ, start_response)

    def _is_proxy(self, peer: str) -> bool:
        address = ip_address(peer)
        is_due = time.monotonic() - self._looked_up > _SECONDS_BETWEEN_LOOKUPS
        if is_due:  # A proxy that is known by name may have moved.
            self._looked_up = time.monotonic()
            with suppress(InputError):
                self._networks = environment.proxies()
        return any(address in network for network in self._networks)


def _address_in(hop: str) -> str | None:
    """Some proxies add a port, which would make each connection another visitor."""
    for text in (hop, hop.rpartition(":")[0]):
        with suppress(ValueError):
            return str(ip_address(text.strip(" []")))
    return None
