"""What a provider's answer means here. allauth speaks the protocol, and creates and links nothing."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record


class KnownAccountsOnly(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Sign in the account that an administrator tied to this ``sub``. No other claim counts."""
        identifier = sociallogin.account.uid
        account = User.objects.exclude(sign_on_id="").filter(sign_on_id=identifier).first()
        if account is None or not account.is_active:
            record(None, "account.sign_in_refused", account=account)
            raise ImmediateHttpResponse(refusal(request, 403, identifier))
        login(request, account, backend="django.contrib.auth.backends.ModelBackend")
        raise ImmediateHttpResponse(redirect("home"))

    def on_authentication_error(self, request: HttpRequest, *_: object, **__: object) -> NoReturn:
        raise ImmediateHttpResponse(refusal(request, 401))


def refusal(request: HttpRequest, status: int, identifier: str = "") -> HttpResponse:
    return render(request, "signon/refused.html", {"identifier": identifier}, status=status)
