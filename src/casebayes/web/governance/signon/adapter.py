"""Turns the provider's answer into a sign-in. allauth speaks the protocol, and creates and links nothing."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib.auth import login
from django.http import HttpRequest
from django.shortcuts import redirect

from casebayes.web.core.accounts.models import User
from casebayes.web.governance.signon.failures import SignOnFailure, failure_of, refuse

STARTED_AT = "sign_on_started_at"
"""The session's key for when the browser was sent to the provider, in seconds since 1970."""
_CLOCK_SKEW_SECONDS = 60


class KnownAccountsOnly(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Sign in the account that an administrator tied to this ``sub``. No other claim names one."""
        identifier = sociallogin.account.uid
        account = User.objects.exclude(sign_on_id="").filter(sign_on_id=identifier).first()
        if failure := _staleness(request, sociallogin.account.extra_data.get("id_token", {})):
            raise ImmediateHttpResponse(refuse(request, failure, account))
        if account is None or not account.is_active:
            failure = SignOnFailure.DEACTIVATED if account else SignOnFailure.UNKNOWN_IDENTIFIER
            raise ImmediateHttpResponse(refuse(request, failure, account, identifier))
        login(request, account, backend="django.contrib.auth.backends.ModelBackend")
        raise ImmediateHttpResponse(redirect("home"))

    def on_authentication_error(
        self,
        request: HttpRequest,
        *_: object,
        exception: Exception | None = None,
        extra_context: dict[str, Any] | None = None,
        **__: object,
    ) -> NoReturn:
        if exception:
            failure = failure_of(exception)
        elif "state" in (extra_context or {}):
            failure = SignOnFailure.PROVIDER_DECLINED
        else:
            failure = SignOnFailure.STATE_LOST
        raise ImmediateHttpResponse(refuse(request, failure))


def _staleness(request: HttpRequest, claims: dict[str, Any]) -> SignOnFailure | None:
    """The request to authenticate afresh passes through the browser, which can drop it, so it is checked."""
    if (started_at := request.session.get(STARTED_AT)) is None:
        return SignOnFailure.STATE_LOST
    if not isinstance(auth_time := claims.get("auth_time"), int | float):
        return SignOnFailure.NO_AUTH_TIME
    return SignOnFailure.NOT_FRESH if auth_time < started_at - _CLOCK_SKEW_SECONDS else None
