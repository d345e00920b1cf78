import json

import pytest
from django.apps import apps
from django.core import serializers
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from casebayes import InputError
from casebayes.web.api import tokens
from casebayes.web.cases.attention import ReasonKind, raise_reason, reasons_of
from casebayes.web.cases.models import Case, Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.shadow import set_shadow_mode
from casebayes.web.casework.casefile.services.records import complete_action
from casebayes.web.casework.people.models import Party
from casebayes.web.casework.supervision.escalation import acknowledge, escalate
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.panel.models import AdoptedPlan, Minute
from casebayes.web.panel.services.adoption import DissentingView
from casebayes.web.panel.services.dissents import WITHHELD
from casebayes.web.panel.services.meetings import ItemOutcome, close_meeting, open_meeting, record_item
from casebayes.web.panel.services.minutes import minutes_of
from casebayes.web.panel.services.proposals import gather
from tests.reporting.reading import pdf_text
from tests.web.factories import days_ago
from tests.web.panel.helpers import adopt_plan, filled, open_team, url, words

DECIDED = {"summary": "Visit today", "reason": "He named the day."}


@pytest.fixture
def cases(unit):
    """The two cases with the lowest figures are the urgent ones."""
    cases = open_team(unit)
    raise_reason(cases["Damson"], ReasonKind.RED_FLAG, 1, "Made a threat")
    escalate(unit.analyst, cases["Cedar"], "Has named Friday’s surgery.")
    return cases


@pytest.fixture
def meeting(unit, cases):
    return open_meeting(unit.supervisor, unit.team, [unit.analyst], "Sgt Partner")


def on_agenda(response):
    return [item.case.reference for item, _, _ in response.context["items"]]


def test_the_agenda_the_pack_the_plan_and_the_api_follow_the_one_list(unit, cases, boss):
    Party.objects.create(case=cases["Cedar"], author=unit.analyst, kind="person", name="Dr Atrisk")
    response = boss.get(url("home"), follow=True)
    assert on_agenda(response) == ["CEDAR-1", "DAMSON-1"]
    assert "Routine review" not in words(response)
    assert "Dr Atrisk" in words(response)
    assert set(gather(unit.supervisor, unit.team).plan().panel) == {"CEDAR-1", "DAMSON-1"}
    pack = " ".join(pdf_text(boss.get(url("pack", unit.team)).getvalue(), "-raw").split())
    assert pack.index("Friday") < pack.index("Made a threat") < pack.index("What is proposed")
    api = Client(headers={"Authorization": f"Bearer {tokens.issue(unit.supervisor, 'Test')}"})
    listed = api.get(reverse("api:read-agenda")).json()["cases"]
    assert [(each["reference"], each["act_now"]) for each in listed] == [
        ("CEDAR-1", True),
        ("DAMSON-1", True),
    ]


def test_an_urgent_fact_comes_before_the_option_wherever_that_is_shown(unit, cases, boss):
    set_concern(unit.analyst, cases["Ash"], Concern.HIGH, "He has her address.")
    leads = {"ASH-1": "High concern", "BIRCH-1": None, "CEDAR-1": "Act now", "DAMSON-1": "Act now"}
    listed = boss.get(url("cases", unit.team))
    assert {row["reference"]: row["lead"] for row in listed.context["rows"]} == leads
    assert "Cedar Madeup Act now Plan: Routine review" in words(listed)
    pack = " ".join(pdf_text(boss.get(url("pack", unit.team)).getvalue(), "-raw").split())
    assert "Act now (plan: Routine review)" in pack
    assert pack.count("Routine review") == pack.count("(plan: Routine review)")

    acknowledge(unit.supervisor, cases["Cedar"].escalations.get(), "Police are with her.")
    set_concern(unit.analyst, cases["Cedar"], Concern.IMMINENT, "He named the day.")
    raise_reason(cases["Ash"], ReasonKind.KEY_DATE, 1, "A hearing")
    for name in ("meeting", "adopt"):
        assert "High concern (plan: " in words(boss.get(url(name, unit.team)))
    adopted = adopt_plan(unit)
    assert "Act now (plan: Routine review)" in words(boss.get(url("plan", adopted)))
    in_force = boss.get(url("in-force"))
    assert {row[1]: row[-2] for row in in_force.context["rows"]} == leads
    assert "Cedar Madeup Act now. In force: Routine review" in words(in_force)


def test_a_plan_cannot_be_adopted_over_an_unanswered_escalation(unit, cases, boss):
    with pytest.raises(InputError, match="escalation"):
        adopt_plan(unit)
    assert not AdoptedPlan.objects.exists()
    escalation = cases["Cedar"].escalations.get()
    answer = reverse("supervision:acknowledge", args=[cases["Cedar"].pk, escalation.pk])
    assert answer in boss.get(url("adopt", unit.team)).text
    acknowledge(unit.supervisor, escalation, "Police are with her.")
    assert adopt_plan(unit)


def test_a_meeting_is_recorded_as_it_goes_and_its_actions_open_the_next(unit, cases, boss, travel):
    path, damson = url("meeting", unit.team), cases["Damson"]
    boss.post(path, {"attendees": [unit.analyst.pk], "guests": "Sgt Partner"})
    meeting = unit.team.meetings.get()
    typed = filled(boss.get(url("item", damson)).context["form"]) | DECIDED
    typed |= {
        "deals_with": "red_flag:1",
        "action": "Call the clinic",
        "dissenter": "R. Lind",
        "dissent": "Too slow.",
    }
    assert list(boss.post(url("item", damson), typed).context["form"].errors) == ["due_on"]
    assert not Minute.objects.exists()
    response = boss.post(url("item", damson), typed | {"due_on": days_ago(-2)}, follow=True)
    assert (on_agenda(response), reasons_of(unit.supervisor, damson)[0].kind) == (["CEDAR-1"], "action_due")
    assert "Visit today" in words(response)

    minutes = boss.post(url("close-meeting", meeting), follow=True).context["minutes"]
    assert (minutes.closed, minutes.attendees, minutes.guests) == (True, [unit.analyst.name], "Sgt Partner")
    assert [(each.reference, len(each.lines)) for each in minutes.cases] == [("DAMSON-1", 3), ("CEDAR-1", 0)]
    printed = " ".join(pdf_text(boss.get(url("minutes", meeting), {"pdf": ""}).getvalue()).split())
    assert all(
        text in printed for text in ("Visit today", "Call the clinic", "R. Lind: Too slow.", "Not reached")
    )
    api = Client(headers={"Authorization": f"Bearer {tokens.issue(unit.auditor, 'Test')}"})
    (listed,) = api.get(reverse("api:list-meetings")).json()["items"]
    assert listed["cases"][0]["dissents"] == ["R. Lind: Too slow."]
    assert url("minutes", meeting) in boss.get(url("plans")).text

    assert [action for action, _ in boss.get(path).context["actions"]] == [damson.actions.get()]
    complete_action(unit.analyst, damson.actions.get(), "Done.")
    assert boss.get(path).context["actions"] == []


def test_a_stale_page_adds_nothing_to_a_closed_meeting_and_loses_no_words(unit, cases, meeting, boss):
    typed = filled(boss.get(url("item", cases["Ash"])).context["form"]) | DECIDED
    with pytest.raises(EditConflictError):
        open_meeting(unit.supervisor, unit.team, [])
    close_meeting(unit.supervisor, meeting)
    later = open_meeting(unit.supervisor, unit.team, [])
    refused = boss.post(url("item", cases["Ash"]), typed)
    assert (cases["Ash"].decisions.count(), "He named the day." in refused.text) == (0, True)
    boss.post(url("item", cases["Ash"]), filled(refused.context["form"]))
    assert cases["Ash"].minutes.get().meeting == later


def test_the_next_plan_keeps_an_option_that_the_meeting_chose(unit, cases, meeting):
    acknowledge(unit.supervisor, cases["Cedar"].escalations.get(), "Seen to.")
    record_item(unit.supervisor, meeting, cases["Cedar"], ItemOutcome(**DECIDED, option="investigate"))
    adopt_plan(unit)
    inputs = gather(unit.supervisor, unit.team)
    assert (inputs.in_force("CEDAR-1"), inputs.in_force("ASH-1")) == ("investigate", "support")
    assert inputs.plan().choices["ASH-1"] == "investigate"
    assert len(minutes_of(unit.supervisor, meeting).plans) == 1


def test_a_dissent_is_credited_to_whoever_dissented(unit, cases, meeting, client_for):
    acknowledge(unit.supervisor, cases["Cedar"].escalations.get(), "Seen to.")
    record_item(unit.supervisor, meeting, cases["Ash"], ItemOutcome(dissenter="P. Roy", dissent="Too slow."))
    adopt_plan(unit, [DissentingView("R. Lind", "Too light.", "ASH-1")])
    assert [each.by for each in cases["Ash"].dissents.order_by("pk")] == ["P. Roy", "R. Lind"]
    timeline = words(client_for(unit.analyst).get(reverse("casework:timeline", args=[cases["Ash"].pk])))
    assert f"R. Lind, recorded by {unit.supervisor.name}" in timeline


def test_minutes_keep_each_person_to_those_who_may_see_them(unit, cases, meeting, client_for):
    compared = ItemOutcome(dissenter="P. Roy", dissent="Birch needs it more.")
    record_item(unit.supervisor, meeting, cases["Ash"], compared)
    record_item(unit.supervisor, meeting, cases["Birch"], ItemOutcome(**DECIDED))
    assert "Birch" not in cases["Ash"].dissents.get().text
    Case.objects.filter(pk=cases["Birch"].pk).update(team=unit.other_team)
    part = minutes_of(unit.supervisor, meeting)
    assert (part.whole, [each.dissents for each in part.cases]) == (False, [[f"P. Roy: {WITHHELD}"]])
    assert minutes_of(unit.auditor, meeting).whole
    assert client_for(unit.outsider).get(url("minutes", meeting)).status_code == 404
    assert client_for(unit.outsider).post(url("close-meeting", meeting)).status_code == 404

    cases["Ash"].subject.delete()
    rows = [row for model in apps.get_app_config("panel").get_models() for row in model.objects.all()]
    assert "Roy" not in json.dumps(serializers.serialize("python", rows), default=str)


def test_the_meeting_goes_on_in_shadow_mode(unit, cases, meeting, boss):
    set_shadow_mode(unit.administrator, True)
    response = boss.get(url("meeting", unit.team))
    assert (on_agenda(response), response.context["plan"]) == (["CEDAR-1", "DAMSON-1"], None)
    assert "proposed" not in pdf_text(boss.get(url("pack", unit.team)).getvalue())
    record_item(unit.supervisor, meeting, cases["Ash"], ItemOutcome(**DECIDED, option="support"))
    assert cases["Ash"].decisions.get().advised_option == ""
    assert boss.get(url("proposal", unit.team)).status_code == 403


def test_a_longer_agenda_takes_no_more_queries(unit, cases, meeting, boss):
    def queries():
        boss.get(url("meeting", unit.team))
        with CaptureQueriesContext(connection) as made:
            boss.get(url("meeting", unit.team))
        return len(made)

    def add_item():
        case = unit.open_case()
        escalate(unit.analyst, case, "Urgent.")
        Party.objects.create(case=case, author=unit.analyst, kind="place", name="The clinic")
        record_item(unit.supervisor, meeting, case, ItemOutcome(**DECIDED))

    add_item()
    few = queries()
    for _ in range(3):
        add_item()
    assert queries() == few
