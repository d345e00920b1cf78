"""Makes every form safe to send twice, as by a double click or a reload. Views need do nothing.

Django masks the CSRF token afresh each time that it draws a page. So two requests with the same token,
address, fields and files are one form sent twice. The first runs the view, and the second gets its outcome.
"""

import hashlib
import threading
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.db import Error
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from casebayes.web.core.database import writing
from casebayes.web.core.routing import View
from casebayes.web.core.site.models import Submission

Response = TypeVar("Response", bound=HttpResponseBase)

RECEIPTS_KEPT = timedelta(days=7)
SECONDS_HELD = 10
_SECONDS_WAITED, _POLL_SECONDS = 30, 0.05


class _Sending(NamedTuple):
    digest: str
    session: str


# A browser drops the first response to a double click, with any password, file or cookie in it. So that
# response is held for a few seconds, in memory alone, for the same session.
_held: dict[_Sending, HttpResponse] = {}


def shown_once(response: Response) -> Response:
    """Mark a response that ends a change without redirecting, such as the page with a new password.

    Any other page is taken to have changed nothing, as when a form has errors, and may be asked for again.
    """
    vars(response)["shown_once"] = True
    return response


class SendOnceMiddleware(MiddlewareMixin):
    """Goes outside the session middleware, so that a replay waits for the first request's session too."""

    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        if "csrfmiddlewaretoken" not in request.POST:
            return None
        sending = _Sending(_digest(request), request.COOKIES.get(settings.SESSION_COOKIE_NAME, ""))
        if (earlier := _earlier_or_claim(sending.digest)) is None:
            vars(request)["sending"] = sending
            return None
        if held := _held.get(sending):
            return _copy(held)
        if earlier.location and "HX-Request" in request.headers:
            return HttpResponse(headers={"HX-Redirect": earlier.location})
        if earlier.location:
            return HttpResponseRedirect(earlier.location)
        succeeded = earlier.status is not None and earlier.status < 500
        return render(request, "already_sent.html", {"succeeded": succeeded}, status=409)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if (sending := vars(request).get("sending")) is None:
            return response
        receipt = Submission.objects.filter(pk=sending.digest)
        target = response.get("Location") or response.get("HX-Redirect") or ""
        if is_done := bool(target or vars(response).get("shown_once")):
            _hold(sending, response)
        # A receipt that cannot be finished stays pending, which still stops a second run.
        with suppress(Error), writing():
            # After a server error, nobody knows whether the change was stored.
            if is_done or response.status_code >= 500:
                receipt.update(status=response.status_code, location=urlsplit(target).path)
            else:
                receipt.delete()
        return response


def _digest(request: HttpRequest) -> str:
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((name, upload.name, content.hexdigest()))
    browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
    sent = (browser, request.get_full_path(), sorted(request.POST.lists()), files)
    return salted_hmac(__name__, ascii(sent), algorithm="sha256").hexdigest()


def _earlier_or_claim(digest: str) -> Submission | None:
    """The receipt of an earlier sending, waited for if it is under way. ``None`` makes this one the first."""
    deadline = time.monotonic() + _SECONDS_WAITED
    while True:
        if (earlier := Submission.objects.filter(pk=digest).first()) is None:
            with writing():
                Submission.objects.filter(created_at__lt=timezone.now() - RECEIPTS_KEPT).delete()
                if Submission.objects.get_or_create(pk=digest)[1]:
                    return None
        elif earlier.status is not None or time.monotonic() > deadline:
            return earlier
        time.sleep(_POLL_SECONDS)


def _hold(sending: _Sending, response: HttpResponseBase) -> None:
    _held[sending] = copy = _copy(response)
    if isinstance(response, StreamingHttpResponse):
        response.streaming_content = [copy.content]  # Copying it has used up the stream.
    timer = threading.Timer(SECONDS_HELD, _held.pop, [sending, None])
    timer.daemon = True
    timer.start()


def _copy(response: Any) -> HttpResponse:
    copy = HttpResponse(response.getvalue(), status=response.status_code, headers=dict(response.headers))
    copy.cookies.update(response.cookies)
    return copy
