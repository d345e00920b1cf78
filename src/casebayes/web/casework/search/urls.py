from casebayes.web.casework.search import views
from casebayes.web.core.access import CASE_READERS
from casebayes.web.core.routing import route

app_name = "search"
urlpatterns = [route("", views.search_page, "page", CASE_READERS)]
