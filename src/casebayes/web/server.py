"""The production server: waitress for pages, and the job worker beside it."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from casebayes.errors import InputError, quote
from casebayes.web import startup
from casebayes.web.core import environment
from casebayes.web.core.proxy import BehindProxy

_THREADS = 8
# A page lets go of the interpreter at every query, and beside a job waits this long to get it back.
_SWITCH_SECONDS = 0.0002
# Among several pages, such quick turns would only waste the processor's time.
_CROWD, _CROWD_SWITCH_SECONDS = 3, 0.005


def taking_turns(application: WSGIApplication) -> WSGIApplication:
    """Make the interpreter's turns longer for as long as a crowd of requests is being answered."""
    lock, answering = threading.Lock(), 0

    def count(change: int) -> None:
        nonlocal answering
        with lock:
            answering += change
            sys.setswitchinterval(_CROWD_SWITCH_SECONDS if answering >= _CROWD else _SWITCH_SECONDS)

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        count(1)
        try:
            return application(environ, start_response)
        finally:
            count(-1)

    return answer


def warm_up() -> None:
    """Load every page's code, and hide it from the garbage collector, whose passes over it stall a page."""
    reverse("home")
    gc.freeze()
    threading.Thread(target=_rehearse, daemon=True).start()


def _rehearse() -> None:
    """Load the engine's machine code, so that the first case page does not wait for it."""
    from casebayes.web.cases.services.assessment import rehearse

    rehearse()
    gc.freeze()


def serve(host: str, port: int, *, on_ready: Callable[[str], None], run_jobs: bool = True) -> None:
    """Serve until interrupted. ``on_ready`` gets the address to visit, once the port is open."""
    public = environment.public_url()
    if host not in environment.LOOPBACK and not public:
        raise InputError(
            f"Serving on {quote(host)} would send passwords and cases over the network unencrypted. "
            "Put a TLS proxy in front, and set CASEBAYES_URL to its https:// address."
        )
    startup.prepare()
    from casebayes.web.core.accounts import first_run
    from casebayes.web.core.jobs.worker import Worker

    application = taking_turns(get_wsgi_application())
    application = BehindProxy(application) if public else application
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            threads=_THREADS,
            ident="casebayes",
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            url_scheme="https" if public else "http",
            clear_untrusted_proxy_headers=not public,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from error

    port = getattr(server, "effective_port", port)
    address = (
        f"https://{public.netloc}" if public else f"http://{f'[{host}]' if ':' in host else host}:{port}"
    )
    path = f"{reverse('accounts:set-up')}?code={first_run.code()}" if first_run.is_pending() else "/"
    warm_up()
    worker = Worker()
    if run_jobs:
        worker.start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        on_ready(address + path)
        server.run()
    finally:
        worker.stop()
