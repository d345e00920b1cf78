"""Every address in the app."""

from django.urls import include, path

from casebayes.web.access import PUBLIC, SIGNED_IN
from casebayes.web.routing import route
from casebayes.web.site import views

urlpatterns = [
    route("", views.home, "home", SIGNED_IN),
    route("healthz", views.health, "health", PUBLIC),
    path("account/", include("casebayes.web.accounts.urls")),
    path("jobs/", include("casebayes.web.jobs.urls")),
    path("cases/<int:case_id>/", include("casebayes.web.casework.urls")),
]
