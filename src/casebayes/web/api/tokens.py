"""Issuing, recognising and revoking bearer tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib import messages
from django.contrib.auth.signals import user_logged_in
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.reporting.quantities import day
from casebayes.web.api.models import Token
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import Code, record
from casebayes.web.core.auditlog.refusals import record_refusal
from casebayes.web.core.database import save_checked, write_soon, writing
from casebayes.web.core.signin.sign_in import password_changed

MOST_TOKENS = 50
USUAL_DAYS = 90
_WARNING = timedelta(days=21)
_PREFIX = "casebayes_"  # Lets a secret scanner know one.


def issue(user: User, label: str, days: int = USUAL_DAYS) -> str:
    """A new token for the user. This is the only time that its text is known."""
    secret = _PREFIX + secrets.token_urlsafe(32)
    with writing():
        if unrevoked_tokens(user).count() >= MOST_TOKENS:
            raise InputError(f"You have {MOST_TOKENS} tokens, which is the most. Revoke one first.")
        expires_on = timezone.localdate() + timedelta(days=days)
        token = Token(user=user, label=label.strip(), digest=_digest(secret), expires_on=expires_on)
        save_checked(token)
        record(user, "token.issue", token=token, expires_on=expires_on)
    return secret


def unrevoked_tokens(user: User) -> QuerySet[Token]:
    """Expired ones are included, so that their user can see why a feed has stopped."""
    return user.tokens.filter(revoked_at=None).order_by("pk")


def revoke(user: User | None, tokens: QuerySet[Token]) -> None:
    with writing():
        if ids := list(tokens.filter(revoked_at=None).values_list("pk", flat=True)):
            Token.objects.filter(pk__in=ids).update(revoked_at=timezone.now())
            record(user, "token.revoke", tokens=ids)


def holder_of(secret: str) -> User | None:
    """The user for whom a token acts. One that is unknown, revoked or expired is logged, and gives none."""
    found, today = Token.objects.filter(digest=_digest(secret)), timezone.localdate()
    if (token := found.select_related("user").first()) is None:
        record_refusal(None, "access.bad_token", reason=Code("unknown"))
        return None
    revoked = token.revoked_at or not token.user.is_active
    if revoked or token.expires_on < today:
        reason = Code("revoked" if revoked else "expired")
        record_refusal(None, "access.bad_token", account=token.user, token=token, reason=reason)
        return None
    if token.used_on != today:
        write_soon(lambda: found.update(used_on=today))
    return token.user


@receiver(password_changed)
def _revoke_with_password(user: User, **_: object) -> None:
    """Whoever knew the old password could have made a token with it."""
    revoke(user, user.tokens.all())


@receiver(user_logged_in)
def _warn_of_expiry(request: HttpRequest, user: User, **_: object) -> None:
    """A feed that stops unnoticed leaves figures too low, so its owner is told at each sign-in."""
    today = timezone.localdate()
    for token in unrevoked_tokens(user).filter(expires_on__lte=today + _WARNING).exclude(used_on=None):
        ends = "expired" if token.expires_on < today else "expires"
        text = (
            f"Your API token “{token.label}” {ends} on {day(token.expires_on)}. Replace it, then revoke it."
        )
        messages.warning(request, text, fail_silently=True)


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
