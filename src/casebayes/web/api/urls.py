from importlib import import_module

from django.urls import URLPattern

from casebayes.web.api import views
from casebayes.web.api.operations import RULES, api
from casebayes.web.core.access import PUBLIC, SIGNED_IN
from casebayes.web.core.routing import ACTION, FORM, declare, route

for _module in (
    "cases",
    "labels",
    "management_report",
    "attention",
    "reports",
    "documents",
    "referrals",
    "alerts",
    "log",
    "people",
    "protection",
    "files",
    "supervision",
    "panel",
    "drafts",
):
    import_module(f"{__package__}.{_module}")  # Declares its operations.

_generated = {pattern.name: pattern for pattern in api.urls[0] if isinstance(pattern, URLPattern)}
for _name, _rule in RULES.items():
    declare(_generated[_name].callback, _rule)

app_name = "api"
urlpatterns = [
    *(_generated[name] for name in RULES),
    route("", views.docs, "api-root", PUBLIC),  # Ninja finds the API's address by this name.
    route("openapi.json", _generated["openapi-json"].callback, "schema", PUBLIC),
    route("tokens/", views.own_tokens, "tokens", SIGNED_IN, FORM),
    route("tokens/<int:token_id>/revoke/", views.revoke_token, "revoke-token", SIGNED_IN, ACTION),
]
