"""Why a single sign-on failed, for the audit log, the server's log and the user."""

import logging
from enum import Enum

import jwt
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import Code
from casebayes.web.core.auditlog.refusals import record_refusal

logger = logging.getLogger(__name__)


class SignOnFailure(Enum):
    UNKNOWN_IDENTIFIER = "no account has this sign-on identifier"
    DEACTIVATED = "the account is deactivated"
    NOT_FRESH = "the provider did not authenticate the user afresh, or its clock is behind"
    NO_AUTH_TIME = "the provider's ID token has no auth_time claim"
    STATE_LOST = "the attempt was not started in this browser, or took too long"
    PROVIDER_DECLINED = "the provider declined, or the user cancelled"
    PROVIDER_UNREACHABLE = "the provider did not answer"
    CODE_REFUSED = "the provider gave no valid token; check the client's id and secret"
    WRONG_AUDIENCE = "the ID token is for another client"
    WRONG_ISSUER = "the ID token is from another issuer"
    TOKEN_OUT_OF_DATE = "the ID token has expired or is not yet valid; check the clocks"


def failure_of(error: BaseException) -> SignOnFailure:
    """What one of allauth's exceptions means. It wraps those of PyJWT."""
    match error.__cause__ or error:
        case jwt.InvalidAudienceError():
            return SignOnFailure.WRONG_AUDIENCE
        case jwt.InvalidIssuerError():
            return SignOnFailure.WRONG_ISSUER
        case jwt.ExpiredSignatureError() | jwt.ImmatureSignatureError():
            return SignOnFailure.TOKEN_OUT_OF_DATE
        case OSError():
            return SignOnFailure.PROVIDER_UNREACHABLE
    return SignOnFailure.CODE_REFUSED


def refuse(
    request: HttpRequest, failure: SignOnFailure, account: User | None = None, identifier: str = ""
) -> HttpResponse:
    """Log a failure and show it. ``identifier`` is for a user whom the provider knows and we do not admit."""
    record_refusal(None, "account.sign_in_refused", account=account, sign_on=Code(failure.name.lower()))
    logger.error(f"single sign-on failed: {failure.value}")  # The log's formatter drops arguments.
    status = 403 if identifier else 502 if failure is SignOnFailure.PROVIDER_UNREACHABLE else 401
    context = {"identifier": identifier, "reason": failure.value}
    return render(request, "signon/refused.html", context, status=status)
