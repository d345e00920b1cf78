"""Every address in the app."""

from django.conf import settings
from django.urls import include, path

from casebayes.web.core.access import PUBLIC
from casebayes.web.core.routing import FORM, route
from casebayes.web.core.site import views
from casebayes.web.intake.referrals import public_form

handler404 = "casebayes.web.api.views.not_found"

urlpatterns = [
    path("", include("casebayes.web.casework.today.urls")),
    path("", include("casebayes.web.casework.attention.urls")),
    path("", include("casebayes.web.casework.alerts.urls")),
    path("cases/", include("casebayes.web.casework.caseload.urls")),
    path("cases/import/", include("casebayes.web.intake.imports.urls")),
    path("intake/", include("casebayes.web.intake.referrals.urls")),
    route("refer/<slug:token>/", public_form.refer, "refer", PUBLIC, FORM),
    route("healthz", views.health, "health", PUBLIC),
    path("account/", include("casebayes.web.core.signin.urls")),
    path("api/", include("casebayes.web.api.urls")),
    path("administration/", include("casebayes.web.governance.administration.urls")),
    path("oversight/", include("casebayes.web.governance.oversight.urls")),
    path("retention/", include("casebayes.web.governance.retention.urls")),
    path("models/", include("casebayes.web.modelling.workshop.urls")),
    path("", include("casebayes.web.panel.urls")),
    path("cases/<int:case_id>/people/", include("casebayes.web.casework.people.urls")),
    path("cases/<int:case_id>/files/", include("casebayes.web.casework.attachments.urls")),
    path("drafts/", include("casebayes.web.casework.drafts.urls")),
    path("cases/<int:case_id>/documents/", include("casebayes.web.casework.documents.urls")),
    path("search/", include("casebayes.web.casework.search.urls")),
    path("", include("casebayes.web.casework.supervision.urls")),
    path("jobs/", include("casebayes.web.core.jobs.urls")),
    path("cases/<int:case_id>/", include("casebayes.web.casework.casefile.urls")),
    path("", include("casebayes.web.casework.questionnaires.urls")),
    path("cases/<int:case_id>/briefs/", include("casebayes.web.casework.briefs.urls")),
    path("accuracy/", include("casebayes.web.modelling.accuracy.urls")),
]
if settings.SIGN_ON:
    urlpatterns.append(path("account/sign-on/", include("casebayes.web.governance.signon.urls")))
