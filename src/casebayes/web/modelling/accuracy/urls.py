from functools import partial

from casebayes.web.cases.shadow import shows_figures
from casebayes.web.core.access import CASE_READERS, MODELLERS
from casebayes.web.core.routing import FORM, route
from casebayes.web.modelling.accuracy import calculators, shadow_report, views
from casebayes.web.modelling.accuracy.tasks import ESTIMATE_AUDITORS, FILE_AUDITORS

_CALCULATORS = [
    ("", "threshold", calculators.THRESHOLD),
    ("risk-groups/", "risk-groups", calculators.RISK_GROUPS),
    ("adaptation/", "adaptation", calculators.ADAPTATION),
    ("two-questions/", "two-questions", calculators.TWO_QUESTIONS),
]

app_name = "accuracy"
urlpatterns = [
    *(
        route(address, partial(views.calculate, calculator=calculator), name, CASE_READERS | MODELLERS)
        for address, name, calculator in _CALCULATORS
    ),
    route("audit/", views.audit_file, "audit-file", FILE_AUDITORS, FORM),
    route("estimates/", shows_figures(views.audit_estimates), "audit-estimates", ESTIMATE_AUDITORS, FORM),
    route("shadow/", shadow_report.page, "shadow", ESTIMATE_AUDITORS),
    route("reports/<int:job_id>/", views.report, "report", FILE_AUDITORS, polled=True),
]
