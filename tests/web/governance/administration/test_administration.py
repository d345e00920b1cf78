import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client

from casebayes.errors import InputError
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.administration import services
from tests.web.factories import PASSWORD, bearer, make_user


def sign_in(username, password):
    client = Client()
    return client, client.post("/account/sign-in/", {"username": username, "password": password}).status_code


@pytest.fixture
def admin(unit, client_for):
    return client_for(unit.administrator)


def test_a_new_user_must_replace_the_temporary_password(unit, admin):
    details = {"name": "Bo", "username": "Bo", "roles": "analyst", "teams": [unit.team.pk]}
    password = admin.post("/administration/users/new/", details).context["password"]
    client, _ = sign_in("bo", password)
    assert client.get("/").url == "/account/password/"
    assert User.objects.get(username="bo").teams.get() == unit.team
    for username in ("BO", "b o"):
        again = admin.post("/administration/users/new/", details | {"username": username})
        assert list(again.context["form"].errors) == ["username"]


def test_two_administrators_editing_at_once_lose_nothing(unit, admin):
    shown = {"name": unit.analyst.name, "username": unit.analyst.username, "roles": "analyst"}
    shown |= {"teams": [unit.team.pk], "is_active": "True"}
    form = shown | {f"initial-{name}": value for name, value in shown.items()}
    for change in ({"roles": "supervisor"}, {"name": "New Name"}):
        assert admin.post(f"/administration/users/{unit.analyst.pk}/", form | change).status_code == 302
    unit.analyst.refresh_from_db()
    assert (unit.analyst.name, unit.analyst.roles, unit.analyst.teams.get()) == (
        "New Name",
        ["supervisor"],
        unit.team,
    )


def test_no_session_or_token_comes_back_with_a_reactivated_account(unit, client_for):
    clients = client_for(unit.analyst), bearer(unit.analyst)
    for active in (False, True):
        services.change_user(unit.administrator, unit.analyst, is_active=active)
    assert [client.get("/api/cases").status_code for client in clients] == [401, 401]


def test_a_reset_ends_the_old_ways_in_and_a_lock_out(unit, admin, client_for):
    clients = client_for(unit.analyst), bearer(unit.analyst)
    assert [sign_in(unit.analyst.username, "wrong")[1] for _ in range(5)][-1] == 429
    password = admin.post(f"/administration/users/{unit.analyst.pk}/password/").context["password"]
    assert [client.get("/api/cases").status_code for client in clients] == [401, 401]
    assert sign_in(unit.analyst.username, PASSWORD)[1] == 200
    assert sign_in(unit.analyst.username, password)[1] == 302


def test_the_last_administrator_cannot_be_removed(unit):
    with pytest.raises(InputError, match="another administrator"):
        services.change_user(unit.administrator, unit.administrator, roles=["auditor"])
    rival = make_user("administrator")
    services.change_user(unit.administrator, rival, is_active=False)
    with pytest.raises(PermissionDenied):
        services.change_user(rival, unit.administrator, is_active=False)


def test_teams_are_added_and_renamed_under_names_of_their_own(unit, admin):
    admin.post("/administration/teams/", {"name": "East"})
    url = f"/administration/teams/{unit.team.pk}/"
    assert "has that name already" in admin.post(url, {"name": "EAST"}).text
    admin.post(url, {"name": "West"})
    assert Team.objects.get(pk=unit.team.pk).name == "West"


def test_the_command_line_lets_an_administrator_back_in(unit, run):
    User.objects.filter(pk=unit.administrator.pk).update(is_active=False)
    password = run("recover", unit.administrator.username.upper()).out.split()[-1]
    assert Entry.objects.latest("number").action == "user.reset_password"
    assert sign_in(unit.administrator.username, password)[1] == 302
    assert run("recover", unit.analyst.username).status == 2
