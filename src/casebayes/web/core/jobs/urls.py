from casebayes.web.core.access import SIGNED_IN
from casebayes.web.core.jobs import views
from casebayes.web.core.routing import route

app_name = "jobs"
urlpatterns = [
    route("<int:job_id>/", views.job_page, "job", SIGNED_IN),
    route("<int:job_id>/progress/", views.progress, "progress", SIGNED_IN, polled=True),
    route("<int:job_id>/files/<int:file_id>/", views.download, "download", SIGNED_IN),
]
