"""Reports sent for a case that their sender may not see."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from casebayes.web.cases.attention import needing_attention, reasons_of
from casebayes.web.cases.models import Case
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral
from tests.web.api.test_api import post, report
from tests.web.factories import bearer, make_user


@pytest.fixture(params=["restricted", "another team's"])
def hidden(request, unit):
    if request.param == "restricted":
        return unit.open_case(owner=unit.supervisor, restricted=True)
    return unit.open_case(team=unit.other_team, owner=unit.outsider)


def send(unit, reference):
    (item,) = post(bearer(unit.analyst), report(reference, note="Informant Ida")).json()["referrals"]
    return Referral.objects.get(pk=item)


def test_they_reach_the_holders_and_nobody_else(unit, hidden, client_for):
    item = send(unit, hidden)
    url, case_url = item.get_absolute_url(), reverse("casework:case", args=[hidden.pk])
    for barred in (unit.analyst, make_user("analyst", unit.team)):
        client = client_for(barred)
        assert client.get(url).status_code == client.post(url, {"reason": "No."}).status_code == 404
        assert client.get(reverse("intake:queue")).context["items"] == []
        assert client.get("/api/referrals").json()["count"] == 0
    holder = client_for(hidden.owner)
    assert url in holder.get(case_url).text
    assert holder.get(url).context["namesake"] == hidden
    holder.post(url, {"reference": hidden.reference})
    assert Case.objects.get(pk=hidden.pk).risk > hidden.risk
    assert url not in holder.get(case_url).text
    assert post(bearer(unit.analyst), report(hidden, note="Informant Ida")).json()["repeats"] == 1


def test_they_are_a_reason_for_the_holders_attention_until_they_are_added(unit, hidden, client_for):
    url, holder = send(unit, hidden).get_absolute_url(), client_for(hidden.owner)
    assert [(each.kind, each.url) for each in reasons_of(hidden.owner, hidden)] == [("reports_waiting", url)]
    assert hidden in needing_attention(hidden.owner, Case.objects.all(), holder=hidden.owner)
    assert url in holder.get("/", follow=True).text
    assert url not in client_for(unit.analyst).get("/", follow=True).text
    holder.post(url, {"reference": hidden.reference})
    assert [each.kind for each in reasons_of(hidden.owner, hidden)] == ["sharp_rise"]


def test_they_follow_a_merge(unit, hidden, client_for):
    url = send(unit, hidden).get_absolute_url()
    kept = unit.open_case(team=hidden.team, owner=hidden.owner, restricted=hidden.restricted)
    merge_cases(hidden.owner, kept, hidden, "One person.")
    holder = client_for(hidden.owner)
    assert url in holder.get(reverse("casework:case", args=[kept.pk])).text
    assert holder.get(url).context["namesake"] == kept
    assert [each.url for each in reasons_of(hidden.owner, kept)] == [url]


def test_those_that_came_first_are_hidden_once_their_case_is_opened(unit):
    send(unit, "R-1")
    unit.open_case(reference="r-1", owner=unit.supervisor, restricted=True)
    assert [visible_referrals(user).count() for user in (unit.analyst, unit.supervisor)] == [0, 1]


def test_an_upgrade_hides_those_that_were_queued_before_it(unit, hidden):
    send(unit, hidden), send(unit, "Nobody")
    Referral.objects.update(case=None)
    migration = import_module("casebayes.web.intake.referrals.migrations.0002_address_held_reports_to_cases")
    migration.address_to_cases(apps, None)
    assert [item.reference for item in visible_referrals(unit.analyst)] == ["Nobody"]


def test_an_item_is_not_declined_over_reports_that_its_page_lacked(unit, hidden, client_for):
    url, holder = send(unit, hidden).get_absolute_url(), client_for(hidden.owner)
    seen = holder.get(url).context["decline_form"]["seen"].value()
    post(bearer(unit.analyst), report(hidden, "later"))
    form = holder.post(url, {"reason": "Stale.", "seen": seen}).context["decline_form"]
    assert Referral.objects.get().status == "waiting"
    holder.post(url, {"reason": "Stale.", "seen": form["seen"].value()})
    assert Referral.objects.get().status == "declined"


def test_a_feeds_own_signals_are_given_meanings_and_count(unit, hidden, client_for):
    rows = [report(hidden, key, signal=word) for key, word in [("a", "SEEN"), ("b", "SEEN"), ("c", "MISC")]]
    (item,) = post(bearer(unit.analyst), *rows).json()["referrals"]
    url, holder = reverse("intake:item", args=[item]), client_for(hidden.owner)
    seen, _ = holder.get(url).context["meanings_form"].fields
    assert holder.post(url, {"meanings": "", seen: "no_such"}).context["meanings_form"].errors
    holder.post(url, {"meanings": "", seen: "venue_visit"})
    assert post(bearer(unit.analyst), *rows, rows[0] | {"key": "d"}).json()["repeats"] == 3
    holder.post(url, {"reference": hidden.reference})
    assert hidden.reports.filter(signal="venue_visit").count() == 3
    assert "MISC" in hidden.notes.get().text
