from casebayes.web.casework.attachments import views
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import FORM, route

app_name = "attachments"
urlpatterns = [
    route("", views.file_list, "list", CASE_READERS),
    route("report/<int:report_id>/", views.attach_to_report, "on-report", CASEWORKERS, FORM),
    route("note/<int:note_id>/", views.attach_to_note, "on-note", CASEWORKERS, FORM),
    route("document/<int:document_id>/", views.attach_to_document, "on-document", CASEWORKERS, FORM),
    route("<int:file_id>/", views.download, "download", CASE_READERS),
    route("<int:file_id>/delete/", views.remove, "remove", CASEWORKERS, FORM),
]
