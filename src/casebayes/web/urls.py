"""Every address in the app."""

from django.conf import settings
from django.urls import include, path

from casebayes.web.access import PUBLIC
from casebayes.web.routing import route
from casebayes.web.site import views

handler404 = "casebayes.web.api.views.not_found"

urlpatterns = [
    path("", include("casebayes.web.today.urls")),
    path("cases/", include("casebayes.web.caseload.urls")),
    path("cases/import/", include("casebayes.web.imports.urls")),
    path("intake/", include("casebayes.web.intake.urls")),
    route("healthz", views.health, "health", PUBLIC),
    path("account/", include("casebayes.web.accounts.urls")),
    path("api/", include("casebayes.web.api.urls")),
    path("administration/", include("casebayes.web.administration.urls")),
    path("oversight/", include("casebayes.web.oversight.urls")),
    path("retention/", include("casebayes.web.retention.urls")),
    path("models/", include("casebayes.web.workshop.urls")),
    path("", include("casebayes.web.panel.urls")),
    path("cases/<int:case_id>/people/", include("casebayes.web.people.urls")),
    path("cases/<int:case_id>/files/", include("casebayes.web.attachments.urls")),
    path("search/", include("casebayes.web.search.urls")),
    path("", include("casebayes.web.supervision.urls")),
    path("jobs/", include("casebayes.web.jobs.urls")),
    path("cases/<int:case_id>/", include("casebayes.web.casework.urls")),
    path("", include("casebayes.web.questionnaires.urls")),
    path("cases/<int:case_id>/briefs/", include("casebayes.web.briefs.urls")),
    path("accuracy/", include("casebayes.web.accuracy.urls")),
]
if settings.SIGN_ON:
    urlpatterns.append(path("account/sign-on/", include("casebayes.web.signon.urls")))
