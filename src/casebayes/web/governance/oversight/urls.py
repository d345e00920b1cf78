from casebayes.web.core.access import AUDITORS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.governance.oversight import views

app_name = "oversight"
urlpatterns = [
    route("", views.log, "log", AUDITORS),
    route("integrity/", views.integrity, "integrity", AUDITORS, FORM),
    route("people/", views.people, "people", AUDITORS, FORM),
    route("people/<slug:kind>/<int:record_id>/", views.export_person, "export", AUDITORS, ACTION),
    route("advice/", views.advice, "advice", AUDITORS),
]
