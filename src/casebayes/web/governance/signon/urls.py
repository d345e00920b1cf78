"""Two of allauth's routes, under the names that it looks for. Its other pages are not served."""

import time
from urllib.parse import urlencode

from allauth.socialaccount.providers.openid_connect import views
from django.http import HttpRequest, HttpResponseBase, QueryDict

from casebayes.web.core.access import PUBLIC
from casebayes.web.core.routing import View, route
from casebayes.web.governance.signon.adapter import STARTED_AT
from casebayes.web.governance.signon.failures import SignOnFailure, refuse


def start(request: HttpRequest, provider_id: str) -> HttpResponseBase:
    """Ask the provider to authenticate afresh. Otherwise one click would undo a sign-out or a time-out."""
    request.session[STARTED_AT] = time.time()
    # allauth takes its options from the query, so the caller's own are dropped.
    request.GET = QueryDict(urlencode({"auth_params": "prompt=login&max_age=0"}))
    return _ask_provider(views.login, request, provider_id)


def finish(request: HttpRequest, provider_id: str) -> HttpResponseBase:
    return _ask_provider(views.callback, request, provider_id)


def _ask_provider(view: View, request: HttpRequest, provider_id: str) -> HttpResponseBase:
    try:
        return view(request, provider_id)
    except OSError:
        return refuse(request, SignOnFailure.PROVIDER_UNREACHABLE)


urlpatterns = [
    route("<slug:provider_id>/", start, "openid_connect_login", PUBLIC),
    route("<slug:provider_id>/callback/", finish, "openid_connect_callback", PUBLIC),
]
