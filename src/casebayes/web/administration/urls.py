from casebayes.web.access import ADMINISTRATORS
from casebayes.web.administration import views
from casebayes.web.routing import FORM, route

app_name = "administration"
urlpatterns = [
    route("", views.users, "users", ADMINISTRATORS),
    route("users/new/", views.add_user, "add-user", ADMINISTRATORS, FORM),
    route("users/<int:user_id>/", views.edit_user, "edit-user", ADMINISTRATORS, FORM),
    route("users/<int:user_id>/password/", views.reset_password, "reset-password", ADMINISTRATORS, FORM),
    route("teams/", views.teams, "teams", ADMINISTRATORS, FORM),
    route("teams/<int:team_id>/", views.rename_team, "rename-team", ADMINISTRATORS, FORM),
]
