"""Sign-ins as the throttle and the audit log see them."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import Signal, receiver
from django.http import HttpRequest

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.refusals import record_refusal

password_changed = Signal()
"""Sent with ``user`` inside the transaction in which they change their own password."""


def attempted_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name as it is looked up, so that changing its letter case earns no more tries."""
    return User.normalize_username((credentials or request.POST).get("username") or "")


@receiver(user_logged_in)
def _signed_in(user: User, **_: object) -> None:
    record(user, "account.sign_in")


@receiver(user_logged_out)
def _signed_out(user: User | None, **_: object) -> None:
    if user:
        record(user, "account.sign_out")


@receiver(user_login_failed)
def _refused(request: HttpRequest, credentials: dict[str, Any], **_: object) -> None:
    account = User.objects.filter(username=attempted_username(request, credentials)).first()
    record_refusal(None, "account.sign_in_refused", account=account)
