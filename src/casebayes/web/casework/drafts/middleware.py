"""Ends a draft when its form is saved, and keeps it when anything else happens. Views need do nothing."""

import logging
from urllib.parse import unquote, urlsplit

from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from casebayes.errors import InputError
from casebayes.web.casework.drafts.pages import typed_in
from casebayes.web.casework.drafts.services import finish, keep
from casebayes.web.casework.drafts.tickets import TICKET_FIELD, Ticket, ticket_in
from casebayes.web.core.accounts.models import User
from casebayes.web.core.routing import send_whole_page

logger = logging.getLogger(__name__)

_VIEW_RAN = "drafted_view_ran"


class DraftMiddleware(MiddlewareMixin):
    """Goes last, so that ``process_view`` is not reached by a form that is refused or sent twice."""

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        if (ticket := _own_ticket(request)) is None:
            return None
        user = request.user
        if isinstance(user, User):
            vars(request)[_VIEW_RAN] = not user.pending_step
            return None
        if not _kept(request, ticket):
            return None
        query = {"next": ticket.address, "unsaved": "kept"}
        return send_whole_page(request, reverse("accounts:sign-in", query=query))

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        """Some failures are answered with a redirect, which must not be taken for a save."""
        if _VIEW_RAN in vars(request):
            vars(request)[_VIEW_RAN] = False

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        view_ran, has_expired = vars(request).get(_VIEW_RAN), vars(response).get("form_expired")
        is_preview = "HX-Request" in request.headers
        if (view_ran is None and not has_expired) or is_preview or not (ticket := _own_ticket(request)):
            return response
        typed = typed_in(request)
        if has_expired:  # As it has once its author has signed in again in another tab.
            is_kept = _kept(request, ticket) and request.user.pk in (None, ticket.author_id)
            return redirect(ticket.address) if is_kept else response
        if view_ran and ("Location" in response or vars(response).get("shown_once")):
            try:
                finish(ticket, typed.as_sent)
            except Error:
                logger.exception("the draft of a saved form was not ended")
        elif typed.step != 0:
            # After a server error, nobody knows whether the change was stored.
            _kept(request, ticket, is_sure=response.status_code < 500)
        return response


def _own_ticket(request: HttpRequest) -> Ticket | None:
    """The ticket of a drafted form that has been sent to its own page."""
    route = request.resolver_match
    if request.method != "POST" or not route or getattr(route.func, "csrf_exempt", False):
        return None
    ticket = ticket_in(request) if TICKET_FIELD in request.POST else None
    return ticket if ticket and unquote(urlsplit(ticket.address).path) == request.path else None


def _kept(request: HttpRequest, ticket: Ticket, *, is_sure: bool = True) -> bool:
    """Keep a form that was not saved. Unless that ``is_sure``, its author is not told to send it again."""
    typed, was_sent = typed_in(request), "HX-Request" not in request.headers
    try:
        keep(
            ticket,
            typed.as_sent if was_sent else typed.as_autosaved,
            typed.answers,
            was_sent=was_sent and is_sure,
        )
    except InputError:
        return False
    except Error:
        logger.exception("a form that was not saved was not kept as a draft")
        return False
    return True
