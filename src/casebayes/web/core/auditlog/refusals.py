"""Logging refused requests, at a bounded rate so that a flood cannot fill the audit log."""

import logging
from datetime import timedelta

from django.db import Error
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from casebayes.web.core.access import stored_case_id
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import Code, record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import writing

logger = logging.getLogger(__name__)

REFUSALS_AN_HOUR = 30
_ACTIONS = {403: "access.forbidden", 404: "access.hidden_or_missing"}


def record_refusal(
    user: User | None, action: str, case: int | None = None, account: User | None = None, **details: object
) -> None:
    """Log a refusal of ``user``, or of someone not signed in who tried to act as ``account``.

    Each user and account has its own hourly allowance of each action, so a flood hides nobody else's
    refusals. The entry that uses up an allowance says so.
    """
    recent = Entry.objects.filter(action=action, at__gt=timezone.now() - timedelta(hours=1), user=user)
    recent = recent.filter(details__account=account and account.pk)
    try:
        if recent.count() >= REFUSALS_AN_HOUR:  # A flood does not queue for the write lock.
            return
        with writing():
            if (room := REFUSALS_AN_HOUR - recent.count()) > 0:
                last = {"hourly_limit_reached": True} if room == 1 else {}
                record(user, action, case, account=account, **details, **last)
    except Error:
        logger.exception("a refusal could not be written to the audit log")


class LogRefusals(MiddlewareMixin):
    """Logs each 403 and 404 that a page or API route gives to a known user."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        action, match = _ACTIONS.get(response.status_code), request.resolver_match
        if action and match and isinstance(user := request.user, User):
            # Other parts of an address are the caller's own text, which the log must not hold.
            ids = {name: pk for name, pk in match.kwargs.items() if isinstance(pk, int) and pk < 2**63}
            case = stored_case_id(ids.pop("case_id", None))
            record_refusal(user, action, case, route=Code(match.view_name), ids=list(ids.values()))
        return response
