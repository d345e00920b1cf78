"""Makes every form safe to send twice, as by a double click or a reload. Views need do nothing.

Django masks the CSRF token afresh each time that it draws a page. So two requests with the same token,
address, fields and files are one form sent twice. The first runs the view, and the second gets its outcome.
"""

import base64
import hashlib
import json
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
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
_SEALED_KEPT = timedelta(minutes=10)  # From the start of a request, which may be slow.
_SECONDS_WAITED, _POLL_SECONDS = 30, 0.05


class _Sending(NamedTuple):
    digest: str
    cipher: Fernet
    """Its key comes from the request and its session, and is stored nowhere."""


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
        sending = _identify(request)
        if (earlier := _earlier_or_claim(sending.digest)) is None:
            vars(request)["sending"] = sending
            return None
        if earlier.sealed_response:
            with suppress(InvalidToken):  # Too late, or from another session.
                return _unseal(sending.cipher, bytes(earlier.sealed_response))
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
        is_done = bool(target or vars(response).get("shown_once"))
        sealed = _seal(sending.cipher, response) if is_done else None
        # A receipt that cannot be finished stays pending, which still stops a second run.
        with suppress(Error), writing():
            # After a server error, nobody knows whether the change was stored.
            if is_done or response.status_code >= 500:
                receipt.update(
                    status=response.status_code, location=urlsplit(target).path, sealed_response=sealed
                )
            else:
                receipt.delete()
        return response


def _identify(request: HttpRequest) -> _Sending:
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
    session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
    digest = salted_hmac(__name__, ascii(sent), algorithm="sha256").hexdigest()
    key = salted_hmac(f"{__name__}.key", ascii((sent, session)), algorithm="sha256").digest()
    return _Sending(digest, Fernet(base64.urlsafe_b64encode(key)))


def _earlier_or_claim(digest: str) -> Submission | None:
    """The receipt of an earlier sending, waited for if it is under way. ``None`` makes this one the first."""
    deadline = time.monotonic() + _SECONDS_WAITED
    while True:
        if (earlier := Submission.objects.filter(pk=digest).first()) is None:
            with writing():
                Submission.objects.filter(created_at__lt=timezone.now() - RECEIPTS_KEPT).delete()
                sealed = Submission.objects.filter(sealed_response__isnull=False)
                sealed.filter(created_at__lt=timezone.now() - _SEALED_KEPT).update(sealed_response=None)
                if Submission.objects.get_or_create(pk=digest)[1]:
                    return None
        elif earlier.status is not None or time.monotonic() > deadline:
            return earlier
        time.sleep(_POLL_SECONDS)


def _seal(cipher: Fernet, response: Any) -> bytes:
    """A browser drops the first response to a double click, with any password, file or cookie in it.

    The second request may reach another process, so the response waits for it in the database.
    """
    content = response.getvalue()
    if isinstance(response, StreamingHttpResponse):
        response.streaming_content = [content]  # Reading it has used up the stream.
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    head = json.dumps([response.status_code, dict(response.headers), cookies])
    return cipher.encrypt(head.encode() + b"\n" + content)


def _unseal(cipher: Fernet, sealed: bytes) -> HttpResponse:
    head, _, content = cipher.decrypt(sealed, ttl=SECONDS_HELD).partition(b"\n")
    status, headers, cookies = json.loads(head)
    response = HttpResponse(content, status=status, headers=headers)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
