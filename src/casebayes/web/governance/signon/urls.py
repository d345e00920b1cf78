"""Two of allauth's routes, under the names that it looks for. Its other pages are not served."""

import logging

from allauth.socialaccount.providers.openid_connect import views
from django.http import HttpRequest, HttpResponseBase

from casebayes.web.core.access import PUBLIC
from casebayes.web.core.routing import View, route
from casebayes.web.governance.signon.adapter import refusal

logger = logging.getLogger(__name__)


def _unless_unreachable(view: View) -> View:
    def ask_provider(request: HttpRequest, provider_id: str) -> HttpResponseBase:
        try:
            return view(request, provider_id)
        except OSError:
            logger.exception("the sign-on provider did not answer")
            return refusal(request, 502)

    return ask_provider


urlpatterns = [
    route("<slug:provider_id>/", _unless_unreachable(views.login), "openid_connect_login", PUBLIC),
    route(
        "<slug:provider_id>/callback/", _unless_unreachable(views.callback), "openid_connect_callback", PUBLIC
    ),
]
