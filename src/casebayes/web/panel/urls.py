from casebayes.web.core.access import AUDITORS, CASE_READERS, MODELLERS, SUPERVISORS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.panel.views import advice, in_force, landscape, meetings, plans, policies, proposal

_PLAN_READERS, _POLICY_READERS = SUPERVISORS | AUDITORS, CASE_READERS | MODELLERS
_TEAM, _PLAN, _POLICY = (
    "panel/teams/<int:team_id>/",
    "panel/plans/<int:plan_id>/",
    "panel/policies/<int:model_id>/",
)

app_name = "panel"
urlpatterns = [
    route("cases/<int:case_id>/advice/", advice.advice, "advice", CASE_READERS, FORM),
    route("cases/<int:case_id>/rulings/<int:ruling_id>/lift/", proposal.lift, "lift", SUPERVISORS, ACTION),
    route("panel/", proposal.home, "home", _POLICY_READERS),
    route(_TEAM, proposal.proposal, "proposal", SUPERVISORS, FORM),
    route(_TEAM + "cases/", proposal.every_case, "cases", SUPERVISORS),
    route(_TEAM + "budgets/", proposal.budgets, "budgets", SUPERVISORS, FORM),
    route(_TEAM + "meeting/", meetings.meeting, "meeting", SUPERVISORS, FORM),
    route(_TEAM + "pack/", meetings.pack, "pack", SUPERVISORS),
    route("cases/<int:case_id>/panel/", meetings.item, "item", SUPERVISORS, FORM),
    route("panel/meetings/<int:meeting_id>/", meetings.minutes, "minutes", _PLAN_READERS),
    route("panel/meetings/<int:meeting_id>/close/", meetings.close, "close-meeting", SUPERVISORS, ACTION),
    route("panel/in-force/", in_force.in_force, "in-force", CASE_READERS),
    route(_TEAM + "adopt/", plans.adopt, "adopt", SUPERVISORS, FORM),
    route("panel/plans/", plans.plans, "plans", _PLAN_READERS),
    route(_PLAN, plans.plan, "plan", _PLAN_READERS),
    route(_PLAN + "pdf/", plans.plan_pdf, "plan-pdf", _PLAN_READERS),
    route(_PLAN + "table/", plans.plan_table, "plan-table", _PLAN_READERS),
    route("panel/landscape/", landscape.landscape, "landscape", CASE_READERS, FORM),
    route("panel/policies/", policies.policies, "policies", _POLICY_READERS),
    route(_POLICY, policies.policy, "policy", _POLICY_READERS),
    route(_POLICY + "file/", policies.policy_file, "policy-file", _POLICY_READERS),
    route(_POLICY + "upload/", policies.edit_file, "edit-file", SUPERVISORS, FORM),
    route(_POLICY + "settings/", policies.edit_settings, "edit-settings", SUPERVISORS, FORM),
    route(_POLICY + "option/", policies.edit_option, "edit-option", SUPERVISORS, FORM),
    route(_POLICY + "enquiry/", policies.edit_enquiry, "edit-enquiry", SUPERVISORS, FORM),
]
