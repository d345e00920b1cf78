"""Safety plans, and work that must not be stranded."""

from io import BytesIO
from itertools import product
from zipfile import ZipFile

import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.attention import needing_attention, reasons_of
from casebayes.web.cases.models import Action, Case, Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.casework.people.parties import add_party
from casebayes.web.casework.people.safety_plans import due_for_review, write_safety_plan
from casebayes.web.casework.supervision.handover import hand_over_caseload
from casebayes.web.core.access import may_work_on_case
from casebayes.web.governance.oversight.person_export import export
from tests.web.casework.casefile.pages import address, filled_in, text_of
from tests.web.factories import bearer, days_ago, make_user


@pytest.fixture
def party(unit, stalker):
    return add_party(unit.analyst, stalker, "person", "Pat Example")


def write(unit, party, **changes):
    party.refresh_from_db()
    usual = {
        "owner": unit.analyst,
        "measures": "Alarm fitted.",
        "warned": "not_yet",
        "replaces": party.safety_plan_id,
    }
    return write_safety_plan(unit.analyst, party, **usual | changes)


def causes():
    names = ("is_missing", "has_no_owner", "has_release", "has_hearing", "has_new_concern")
    return [name for party in due_for_review() for name in names if getattr(party, name)]


def test_a_person_at_risk_is_owed_a_plan_and_an_associate_is_not(unit, stalker, party, analyst):
    associate = add_party(unit.analyst, stalker, "associate", "Cousin")
    with pytest.raises(InputError, match="at risk"):
        write(unit, associate)
    (reason,) = (each for each in reasons_of(unit.analyst, stalker) if each.kind == "safety_plan")
    answers = filled_in(analyst.get(reason.url), measures="Alarm fitted.", warned="yes")
    assert analyst.post(reason.url, answers).context["form"].errors.keys() == {"warned_on"}
    assert analyst.post(reason.url, answers | {"warned_on": days_ago(1)}).status_code == 302
    assert causes() == []
    stale = analyst.post(reason.url, answers | {"warned": "not_yet"})
    assert stale.context["rival"].warned == "yes"


@pytest.mark.parametrize("kind", ["hearing", "release"])
def test_a_plan_is_due_from_a_fortnight_before_a_date_until_it_is_reviewed(
    unit, stalker, party, travel, kind
):
    add_key_date(unit.analyst, stalker, kind, days_ago(-20), "Court")
    write(unit, party)
    travel(5)
    assert causes() == []
    for days in (6, 40):
        travel(days)
        assert causes() == [f"has_{kind}"]
    write(unit, party)
    assert causes() == []


def test_a_release_heard_of_late_and_a_change_of_concern_call_for_a_review(unit, stalker, party):
    set_concern(unit.analyst, stalker, Concern.LOW, "Quiet.")
    write(unit, party)
    set_concern(unit.analyst, stalker, Concern.LOW, "Still quiet.")
    add_key_date(unit.analyst, stalker, "hearing", days_ago(30), "Long past")
    assert causes() == []
    unit.add_report(stalker, "circumstance:custody", "stop", days_ago(3))
    for level in (Concern.HIGH, Concern.LOW):
        set_concern(unit.analyst, stalker, level, "Changed.")
    assert causes() == ["has_release", "has_new_concern"]


def test_safe_contact_details_stay_with_the_person_at_risk(unit, stalker, party, analyst):
    write(unit, party, safe_contact=f"Refuge phone, never near {stalker.subject.name}")
    assert "Refuge phone" in text_of(analyst.get(reverse("people:page", args=[stalker.pk])))
    for name in ("case", "timeline", "plan", "review"):
        said = text_of(analyst.get(address(name, stalker)))
        assert "Pat Example" in said
        assert "Refuge phone" not in said
    for root, is_given in ((stalker.subject, False), (party, True)):
        assert (
            b"Refuge phone" in ZipFile(BytesIO(export(unit.auditor, root))).read("records.json")
        ) == is_given


def test_a_merge_brings_a_safety_plan_and_undoing_takes_it_back(unit, stalker, party):
    twin = unit.open_case(model=stalker.model)
    write(unit, add_party(unit.analyst, twin, "person", party.name), measures="Moved house.")
    merge = merge_cases(unit.supervisor, stalker, twin, "One person")
    assert stalker.parties.get().safety_plan.measures == "Moved house."
    undo_merge(unit.supervisor, merge, "Two people")
    assert stalker.parties.get().safety_plan is None


def test_the_filter_for_who_may_work_agrees_with_the_access_rules(unit, case):
    users = [unit.analyst, unit.supervisor, unit.modeller, unit.auditor, unit.outsider]
    users += [make_user("analyst", unit.team, is_active=active) for active in (True, False)]
    for user in users:
        case.actions.create(author=user, assignee=user, text="Call", due_on=days_ago(0))
    for restricted, named in product((False, True), ([], users[2:])):
        Case.objects.update(restricted=restricted)
        case.readers.set(named)
        able = set(records.assignable_users(case))
        assert {each.assignee for each in Action.objects.filter(may_work_on_case("assignee"))} == able
        assert {each.assignee for each in Action.objects.filter(~may_work_on_case("assignee"))} == set(
            users
        ) - able


def test_the_work_of_someone_shut_out_falls_to_the_owner_until_it_is_reassigned(
    unit, stalker, party, analyst
):
    colleague = make_user("analyst", unit.team)
    action = records.add_action(unit.analyst, stalker, "Call", colleague, days_ago(-30))
    write(unit, party, owner=colleague)
    kinds = ["action_stranded", "safety_plan"]
    assert not needing_attention(unit.analyst, Case.objects.all(), kinds)
    edit_case(unit.analyst, stalker, Case.objects.get().edits, restricted=True)
    for kind in kinds:
        assert needing_attention(unit.analyst, Case.objects.all(), [kind], holder=unit.analyst)

    url = address("reassign-action", stalker, action.pk)
    assert analyst.post(url, {"assignee": colleague.pk}).context["form"].errors
    analyst.post(url, {"assignee": unit.analyst.pk, "partner": "PC Example, Northtown Police"})
    assert not needing_attention(unit.analyst, Case.objects.all(), kinds[:1])
    (listed,) = bearer(unit.analyst).get(reverse("api:list-actions", args=[stalker.pk])).json()["items"]
    assert (listed["assignee"], listed["partner"]) == (unit.analyst.username, "PC Example, Northtown Police")


def test_a_leavers_work_on_colleagues_cases_is_handed_over_too(unit, stalker, party):
    leaver, taker = make_user("analyst", unit.team), make_user("analyst", unit.team)
    hidden = unit.open_case(restricted=True)
    hidden.readers.add(leaver)
    for case in (stalker, hidden):
        records.add_action(unit.analyst, case, "Call", leaver, days_ago(-3))
    write(unit, party, owner=leaver)
    hand_over_caseload(unit.supervisor, leaver, taker, "Leaving.")
    assert [each.actions.get().assignee for each in (stalker, hidden)] == [taker, unit.analyst]
    assert stalker.safety_plans.get().owner == taker


def test_the_api_writes_a_safety_plan_and_a_summary_once(unit, stalker, party):
    api = bearer(unit.analyst)
    plan = {
        "owner": unit.analyst.username,
        "measures": "Alarm fitted.",
        "warned": "no",
        "warning_note": "Abroad.",
    }
    for url, body in (
        (reverse("api:set-safety-plan", args=[stalker.pk, party.pk]), plan),
        (reverse("api:set-summary", args=[stalker.pk]), {"text": "He writes daily."}),
    ):
        first = api.post(url, body).json()
        assert first.items() >= body.items()
        assert api.post(url, body).status_code == 422
        assert api.post(url, body | {"replaces": first["id"]}).status_code == 201
