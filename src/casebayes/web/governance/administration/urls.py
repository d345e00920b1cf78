from casebayes.web.core.access import ADMINISTRATORS
from casebayes.web.core.routing import FORM, route
from casebayes.web.governance.administration import views

app_name = "administration"
urlpatterns = [
    route("", views.users, "users", ADMINISTRATORS),
    route("users/new/", views.add_user, "add-user", ADMINISTRATORS, FORM),
    route("users/<int:user_id>/", views.edit_user, "edit-user", ADMINISTRATORS, FORM),
    route("users/<int:user_id>/password/", views.reset_password, "reset-password", ADMINISTRATORS, FORM),
    route(
        "users/<int:user_id>/second-factor/",
        views.reset_second_factor,
        "reset-second-factor",
        ADMINISTRATORS,
        FORM,
    ),
    route("shadow-mode/", views.shadow_mode, "shadow", ADMINISTRATORS, FORM),
    route("grades/", views.grade_scheme, "grades", ADMINISTRATORS, FORM),
    route("teams/", views.teams, "teams", ADMINISTRATORS, FORM),
    route("teams/<int:team_id>/", views.rename_team, "rename-team", ADMINISTRATORS, FORM),
]
