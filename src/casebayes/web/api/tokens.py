"""Issuing, recognising and revoking bearer tokens."""

import hashlib
import secrets

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.api.models import Token
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing

MOST_TOKENS = 50
_PREFIX = "casebayes_"  # Lets a secret scanner know one.


def issue(user: User, label: str) -> str:
    """A new token for the user. This is the only time that its text is known."""
    secret = _PREFIX + secrets.token_urlsafe(32)
    with writing():
        if live_tokens(user).count() >= MOST_TOKENS:
            raise InputError(f"You have {MOST_TOKENS} tokens, which is the most. Revoke one first.")
        save_checked(token := Token(user=user, label=label.strip(), digest=_digest(secret)))
        record(user, "token.issue", token=token)
    return secret


def live_tokens(user: User) -> QuerySet[Token]:
    return user.tokens.filter(revoked_at=None).order_by("pk")


def revoke(user: User | None, tokens: QuerySet[Token]) -> None:
    with writing():
        if ids := list(tokens.filter(revoked_at=None).values_list("pk", flat=True)):
            Token.objects.filter(pk__in=ids).update(revoked_at=timezone.now())
            record(user, "token.revoke", tokens=ids)


def holder_of(secret: str) -> User | None:
    """The user for whom a token acts, unless it is revoked or they may no longer sign in."""
    live = Token.objects.filter(digest=_digest(secret), revoked_at=None, user__is_active=True)
    if (token := live.select_related("user").first()) is None:
        return None
    if token.used_on != (today := timezone.localdate()):
        with writing():
            live.update(used_on=today)
    return token.user


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
