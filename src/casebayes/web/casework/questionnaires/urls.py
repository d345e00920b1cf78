from casebayes.web.casework.questionnaires.instruments import KEEPERS
from casebayes.web.casework.questionnaires.views import answers, appraisals, instruments
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route

_CASE = "cases/<int:case_id>/questionnaires/"
_APPRAISAL = f"{_CASE}completed/<int:appraisal_id>/"

app_name = "questionnaires"
urlpatterns = [
    route(_CASE, answers.overview, "list", CASE_READERS),
    route(f"{_CASE}answer/<path:name>/", answers.answer, "answer", CASEWORKERS, FORM),
    route(f"{_CASE}complete/<int:version_id>/", appraisals.appraise, "appraise", CASEWORKERS, FORM),
    route(_APPRAISAL, appraisals.appraisal_page, "appraisal", CASE_READERS),
    route(f"{_APPRAISAL}withdraw/", appraisals.withdraw, "withdraw", CASEWORKERS, FORM),
    route("instruments/", instruments.shelf, "instruments", KEEPERS, FORM),
    route("instruments/example/", instruments.example_file, "example", KEEPERS),
    route("instruments/versions/<int:version_id>/", instruments.version_file, "file", KEEPERS),
    route("instruments/<int:instrument_id>/retire/", instruments.retire, "retire", KEEPERS, ACTION),
]
