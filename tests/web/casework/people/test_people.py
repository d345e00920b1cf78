import pytest

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Subject
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.casework.people import key_dates, links, parties
from tests.web.factories import bearer, days_ago


def test_people_dates_and_links_move_no_estimate_and_open_no_case(unit, case):
    dangerous = unit.open_case()
    unit.add_report(dangerous, "incident", "failed_attack")
    before = {each: (assess_case(each).result, rows_frame(each).rows()) for each in (case, dangerous)}
    for kind in ("person", "place", "victim", "witness"):
        parties.add_party(unit.analyst, case, kind, "Vic Timms")
    key_dates.add_key_date(unit.analyst, case, "release", days_ago(-1), "Leaves prison")
    for kind in links.Link.Kind.values:
        links.add_link(unit.analyst, case, dangerous, kind, "Seen together.")
    assert {each: (assess_case(each).result, rows_frame(each).rows()) for each in before} == before
    assert Case.objects.count() == Subject.objects.count() == 2


def test_people_and_dates_are_on_the_timeline_and_today(unit, case, client_for, travel):
    client, base = client_for(unit.analyst), f"/cases/{case.pk}"
    client.post(f"{base}/people/new/", {"kind": "person", "name": "Pat <i>Risk"})
    for text, ahead in (("Bail hearing", 14), ("Far wedding", 15), ("Past fair", -1)):
        sent = {"kind": "event", "date": days_ago(-ahead), "text": text, "party": case.parties.get().pk}
        client.post(f"{base}/people/dates/new/", sent)
    today, timeline = client.get("/").text, client.get(f"{base}/timeline/").text
    texts = ("Pat &lt;i&gt;Risk", "Bail hearing", "Far wedding", "Past fair")
    assert [text in today for text in texts] == [True, True, False, False]
    assert all(text in timeline for text in texts)
    assert "Bail hearing" not in client_for(unit.outsider).get("/").text
    assert "Past fair" not in client.get(f"{base}/timeline/?on={days_ago(1)}").text

    client.post(f"{base}/people/dates/{case.key_dates.first().pk}/cancel/")
    assert "Bail hearing" not in client.get("/").text
    assert "Cancelled" in client.get(f"{base}/timeline/").text


def test_the_network_neither_shows_nor_passes_through_a_hidden_case(unit, case, client_for):
    near, far, beyond = (unit.open_case(name=name) for name in ("Nia Near", "Fay Far", "Bo Beyond"))
    hidden = unit.open_case(name="Hugh Hidden", owner=unit.supervisor, restricted=True)
    for one, other in ((case, near), (near, far), (case, hidden), (hidden, beyond), (near, hidden)):
        links.add_link(unit.supervisor, one, other, "associate", "Seen together.")
    seen = links.network_of(unit.analyst, case)
    assert (seen.cases, set(seen.ties)) == ([case, near, far], {(0, 1), (1, 2)})
    assert set(links.network_of(unit.supervisor, case).cases) == {case, near, far, hidden, beyond}

    client, path = client_for(unit.analyst), f"/cases/{case.pk}/people/"
    page = client.get(path).text
    assert [name in page for name in ("Fay Far", "Hugh", hidden.reference, "Beyond")] == [True] + [False] * 3
    assert bearer(unit.analyst).get(f"/api/cases/{case.pk}/links").json()["count"] == 1
    assert client.post(f"{path}links/{case.links.get(other=hidden).pk}/remove/").status_code == 404
    for reference in (hidden.reference, "N-none"):
        answer = client.post(f"{path}links/new/", {"other": reference, "kind": "family", "reason": "r"})
        assert answer.context["form"].errors["other"][0].replace(reference, "")[:-2] == "You have no case "


def test_a_link_is_one_from_either_end_and_a_big_network_is_cut_short(unit, case, monkeypatch):
    monkeypatch.setattr(links, "MOST_DRAWN", 3)
    others = [unit.open_case() for _ in range(3)]
    for other in others:
        links.add_link(unit.analyst, other, case, "family", "Siblings.")
    with pytest.raises(InputError, match="already"):
        links.add_link(unit.analyst, case, others[0], "family", "Siblings.")
    network = links.network_of(unit.analyst, case)
    assert (network.cases, network.is_cut_short) == ([case, *others[:2]], True)


def test_the_api_keeps_people_and_dates(unit, case):
    api, base = bearer(unit.analyst), f"/api/cases/{case.pk}"
    party = api.post(f"{base}/parties", {"kind": "place", "name": "The depot"}).json()
    sent = {"kind": "event", "date": days_ago(-3), "text": "Open day", "party_id": party["id"]}
    assert api.post(f"{base}/key-dates", sent).status_code == 201
    assert api.post(f"{base}/parties/{party['id']}/ending").json()["ended_on"] == str(days_ago(0))
    assert api.get(f"{base}/key-dates").json()["items"][0]["party_id"] == party["id"]
    assert api.post(f"{base}/parties", {"kind": "place", "name": "x" * 201}).status_code == 422
