from casebayes.web.governance.administration.services import change_user


def test_the_log_names_users_and_teams_and_offers_its_actions(unit, case, client_for):
    change_user(unit.administrator, unit.analyst, teams=[unit.other_team])
    page = client_for(unit.auditor).get("/oversight/", {"action": "user"})
    (row,) = page.context["rows"]
    assert (row["details"]["account"], row["details"]["teams"]) == (unit.analyst.name, unit.other_team.name)
    assert '<option value="case.open">' in page.text
    assert '<option value="user" selected>' in page.text
