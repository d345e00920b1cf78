"""Answering requests with waitress. Each page process accepts connections from the same sockets."""

import gc
import socket
from collections.abc import Callable
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from casebayes.errors import trying_to
from casebayes.web.server.proxy import BehindProxy


def listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each of the host's addresses, all on one port."""
    sockets: list[socket.socket] = []
    with trying_to(f"listen on {host}, port {port}"):
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, address in dict.fromkeys((each[0], each[4][0]) for each in found):
            sockets.append(socket.create_server((address, port), family=family))
            port = sockets[0].getsockname()[1]
    return sockets


def prepare(sockets: list[socket.socket], threads: int) -> Callable[[], None]:
    """Load every page's code. Returns a function that answers requests until it is interrupted."""
    application: WSGIApplication = get_wsgi_application()
    is_proxied = bool(settings.PUBLIC_URL)
    server = create_server(
        BehindProxy(application) if is_proxied else application,
        sockets=sockets,
        threads=threads,
        ident="casebayes",
        max_request_body_size=settings.MAX_UPLOAD_BYTES,
        url_scheme="https" if is_proxied else "http",
        clear_untrusted_proxy_headers=not is_proxied,
    )
    reverse("home")
    gc.freeze()  # The garbage collector's passes over the code would stall a page.
    return server.run


def warm_up() -> None:
    """Load the engine's machine code, so that the first case page does not wait for it."""
    from casebayes.web.cases.services import assessment

    assessment.warm_up()
    gc.freeze()


def run_page_process(sockets: list[socket.socket], threads: int) -> None:
    """The whole life of a further page process."""
    warm_up()
    prepare(sockets, threads)()
