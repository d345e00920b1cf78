import pytest
from django.http import Http404

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.casework.supervision.closure import propose_closure, sign_off
from casebayes.web.catalogue.approval import give_verdict
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.access import ADMINISTRATORS, AUDITORS, SUPERVISORS, visible_case
from casebayes.web.core.jobs.access import own_job
from casebayes.web.governance.administration.services import change_user
from tests.web.factories import WORKED_MODEL, make_user

ROLES = ["analyst", "supervisor", "modeller", "administrator"]


@pytest.fixture
def head(unit):
    return make_user("head", unit.team, roles=ROLES)


def test_one_login_does_the_work_of_each_role_and_of_no_other(head, case, client_for):
    client = client_for(head)
    paths = ["/", f"/cases/{case.pk}/", "/supervision/", "/models/", "/administration/", "/oversight/"]
    assert [client.get(path).status_code for path in paths] == [200] * 5 + [403]
    assert [head in rule.users() for rule in (SUPERVISORS, ADMINISTRATORS, AUDITORS)] == [True, True, False]


def test_two_person_rules_still_take_two_people(unit, head, case):
    with pytest.raises(InputError, match="someone else"):
        sign_off(head, propose_closure(head, case, "Settled."))
    with pytest.raises(InputError, match="someone else"):
        give_verdict(head, add_version(head, "worked", WORKED_MODEL), "Fine.", approved=True)


@pytest.mark.parametrize("field", ["roles", "teams"])
def test_an_administrator_cannot_give_themselves_access(field, unit, head):
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    more = {"roles": ["auditor", "administrator"], "teams": [unit.team, unit.other_team]}
    with pytest.raises(InputError, match="another administrator"):
        change_user(head, head, **{field: more[field]})
    head.refresh_from_db()
    with pytest.raises(Http404):
        visible_case(head, hidden.pk)


@pytest.mark.parametrize("roles", [[], ["auditor", "analyst"], ["supervisor", "auditor"], ["owner"]])
def test_roles_that_cannot_be_held_are_refused(roles, unit):
    with pytest.raises(InputError) as refused:
        change_user(unit.administrator, unit.analyst, roles=roles)
    assert [fault.field for fault in refused.value.faults] == ["roles"]


def test_being_a_modeller_too_does_not_keep_an_export_of_a_case_that_has_moved(unit, head, case):
    jobs = [
        head.jobs.create(kind=kind, title="Job", state="done", result={"cases": [case.pk]})
        for kind in ("caseload.export", "model.study")
    ]
    Case.objects.filter(pk=case.pk).update(team=unit.other_team)
    assert [own_job(head, job.pk).state for job in jobs] == ["failed", "done"]
