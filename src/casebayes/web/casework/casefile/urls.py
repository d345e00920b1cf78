from casebayes.web.casework.casefile.forms.rows import (
    ADJUSTMENT,
    INCIDENT,
    JUDGEMENT,
    OVERRIDE,
    REPORT,
    WATCH,
)
from casebayes.web.casework.casefile.views import assessment, file, lifecycle, records, rows, what_if
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "casework"
urlpatterns = [
    route("", assessment.case_page, "case", CASE_READERS),
    route("summary/", records.set_summary, "summary", CASEWORKERS, FORM),
    route("figure/", assessment.figure_page, "figure", CASE_READERS),
    route("assumptions/", assessment.assumptions, "assumptions", CASE_READERS),
    route("timeline/", file.timeline_page, "timeline", CASE_READERS),
    route("what-if/", what_if.what_if, "what-if", CASE_READERS),
    route("what-if/answer/", what_if.answer, "what-if-answer", CASE_READERS, ACTION),
    route("reports/new/", rows.adding(REPORT), "add-report", CASEWORKERS, FORM),
    route("reports/fields/", rows.value_fields, "value-fields", CASE_READERS),
    route("reports/<int:report_id>/", rows.report_page, "report", CASE_READERS),
    route("reports/<int:report_id>/correct/", rows.correct, "correct", CASEWORKERS, FORM),
    route("reports/<int:report_id>/withdraw/", rows.withdraw, "withdraw", CASEWORKERS, FORM),
    route("watch/", rows.adding(WATCH), "watch", CASEWORKERS, FORM),
    route("incident/", rows.adding(INCIDENT), "incident", CASEWORKERS, FORM),
    route("judgement/", rows.adding(JUDGEMENT), "judgement", CASEWORKERS, FORM),
    route("override/", rows.adding(OVERRIDE), "override", CASEWORKERS, FORM),
    route("adjust/", rows.adding(ADJUSTMENT), "adjust", CASEWORKERS, FORM),
    route("note/", records.add_note, "add-note", CASEWORKERS, FORM),
    route("plan/", file.plan_page, "plan", CASE_READERS),
    route("plan/write/", records.set_plan, "set-plan", CASEWORKERS, FORM),
    route("plan/decision/", records.decide, "decide", CASEWORKERS, FORM),
    route("plan/dissent/", records.dissent, "dissent", CASEWORKERS, FORM),
    route("plan/review/", records.review, "review", CASEWORKERS, FORM),
    route("plan/actions/new/", records.add_action, "add-action", CASEWORKERS, FORM),
    route("plan/actions/<int:action_id>/", records.complete_action, "complete-action", CASEWORKERS, FORM),
    route(
        "plan/actions/<int:action_id>/reassign/",
        records.reassign_action,
        "reassign-action",
        CASEWORKERS,
        FORM,
    ),
    route("details/", lifecycle.details, "details", CASE_READERS),
    route("details/edit/", lifecycle.edit, "edit", CASEWORKERS, FORM),
    route("reopen/", lifecycle.reopen, "reopen", CASEWORKERS, FORM),
]
