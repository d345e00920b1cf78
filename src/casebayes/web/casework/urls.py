from casebayes.web.access import CASE_READERS
from casebayes.web.casework.views import assessment
from casebayes.web.routing import route

app_name = "casework"
urlpatterns = [
    route("", assessment.case_page, "case", CASE_READERS),
]
