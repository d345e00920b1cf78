"""Who is calling, whether their role may, and how often."""

import time

from django.core.cache import cache
from django.http import HttpRequest
from ninja.errors import Throttled
from ninja.security import HttpBearer

from casebayes.web.api.tokens import holder_of
from casebayes.web.core.access import Rule, visible_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.routing import READ

REQUESTS_A_MINUTE = 6000


class Bearer(HttpBearer):
    """Admits the roles of a rule, by token. A signed-in browser may read, so no write needs a CSRF check."""

    def __init__(self, rule: Rule) -> None:
        super().__init__()
        self.rule = rule

    def __call__(self, request: HttpRequest) -> User | None:
        user = super().__call__(request) if self.header in request.headers else _reader(request)
        if user:
            request.user = user
            _count_request(user)
            self.rule.require(user)
            if request.resolver_match and "case_id" in (path := request.resolver_match.kwargs):
                visible_case(user, path["case_id"])  # A hidden case is missing, whatever else is wrong.
        return user

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return holder_of(token.strip())


def _reader(request: HttpRequest) -> User | None:
    user = request.user
    if request.method in READ and isinstance(user, User) and not user.pending_step:
        return user
    return None


def _count_request(user: User) -> None:
    minute, second = divmod(int(time.time()), 60)
    key = f"api-requests:{user.pk}:{minute}"
    cache.add(key, 0, timeout=120)
    if cache.incr(key) > REQUESTS_A_MINUTE:
        raise Throttled(wait=60 - second)
