from tests.web.routes import Expect


def an_account(unit, user):
    return {"user_id": unit.analyst.pk}


EXPECTED = {
    "administration:users": Expect("administrator"),
    "administration:add-user": Expect("administrator"),
    "administration:edit-user": Expect("administrator", arguments=an_account),
    "administration:reset-password": Expect("administrator", "post", an_account),
    "administration:reset-second-factor": Expect("administrator", "post", an_account),
    "administration:grades": Expect("administrator"),
    "administration:teams": Expect("administrator"),
    "administration:rename-team": Expect(
        "administrator", arguments=lambda unit, _: {"team_id": unit.team.pk}
    ),
}
