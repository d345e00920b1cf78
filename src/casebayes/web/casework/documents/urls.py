from casebayes.web.casework.documents import views
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "documents"
urlpatterns = [
    route("new/", views.new, "new", CASEWORKERS, FORM),
    route("new/files/", views.change_files, "files", CASEWORKERS, ACTION),
    route("new/fact/", views.fact_fields, "fact", CASEWORKERS),
    route("from-note/<int:note_id>/", views.from_note, "from-note", CASEWORKERS, FORM),
    route("<int:document_id>/", views.document_page, "document", CASE_READERS),
    route("<int:document_id>/facts/", views.add_facts, "add-facts", CASEWORKERS, FORM),
    route("<int:document_id>/withdraw/", views.withdraw, "withdraw", CASEWORKERS, FORM),
]
