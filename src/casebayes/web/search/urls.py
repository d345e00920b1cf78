from casebayes.web.access import CASE_READERS
from casebayes.web.routing import route
from casebayes.web.search import views

app_name = "search"
urlpatterns = [route("", views.search_page, "page", CASE_READERS)]
