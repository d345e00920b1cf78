"""Routes that declare who may use them. A view with no rule is refused to everyone."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import URLPattern, path, resolve, reverse
from django.utils.deprecation import MiddlewareMixin

from casebayes.web.core.access import Rule, visible_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.accounts.sessions import SessionStore

View = Callable[..., HttpResponseBase]

READ = ("GET", "HEAD")
FORM = (*READ, "POST")
ACTION = ("POST",)

_rules_by_route: dict[str, Rule | None] = {}
"""A page has dozens of links, and resolving an address tries every pattern before its own."""


class SignedInRequest(HttpRequest):
    """The request that a view gets under any rule but ``PUBLIC``."""

    user: User


def route(
    pattern: str, view: View, name: str, allow: Rule, methods: tuple[str, ...] = READ, *, polled: bool = False
) -> URLPattern:
    """Like Django's ``path``, for the roles in ``allow``.

    ``<int:case_id>`` in the pattern reaches the view as ``case``, or is a 404 if the user may not see
    it. Requests to a ``polled`` route do not put off the idle time-out.
    """

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not allow.public:
            user = request.user
            if not isinstance(user, User):
                return _to_sign_in(request, name)
            allow.require(user)
            if (step := user.pending_step) and name not in (step, "sign-out"):
                return send_whole_page(request, reverse(f"accounts:{step}"))
            if "case_id" in arguments:
                arguments["case"] = visible_case(user, arguments.pop("case_id"))
            if not polled:
                cast(SessionStore, request.session).renew()
        if request.method not in methods:
            return HttpResponseNotAllowed(methods)
        return view(request, **arguments)

    return path(pattern, declare(guarded, allow), name=name)


def declare(view: View, rule: Rule) -> View:
    """Record the rule of a view that enforces it by itself, as the API's do."""
    vars(view)["access_rule"] = rule
    return view


def rule_of(view: View) -> Rule | None:
    return getattr(view, "access_rule", None)


def address_for(user: User | AnonymousUser, name: str, *arguments: object) -> str | None:
    """A route's address, if its rule admits the user. So no link leads to a refusal."""
    url = reverse(name, args=arguments)
    if name not in _rules_by_route:
        _rules_by_route[name] = rule_of(resolve(url).func)
    return url if (rule := _rules_by_route[name]) and rule.admits(user) else None


class DenyUndeclared(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: object) -> None:
        if rule_of(view) is None:
            raise PermissionDenied


def _to_sign_in(request: HttpRequest, name: str) -> HttpResponse:
    if "HX-Request" in request.headers or name == "sign-out":
        return send_whole_page(request, reverse("accounts:sign-in"))
    if request.method not in READ:
        return redirect(reverse("accounts:sign-in", query={"unsaved": "lost"}))
    return redirect_to_login(request.get_full_path())


def send_whole_page(request: HttpRequest, url: str) -> HttpResponse:
    """Redirect the whole page, even where only a fragment was asked for."""
    if "HX-Request" in request.headers:
        return HttpResponse(status=401, headers={"HX-Redirect": url})
    return redirect(url)
