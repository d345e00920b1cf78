import polars as pl
import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.reports import add_rows, correct_report
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.people import links, parties
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.supervision.escalation import escalate
from tests.web.factories import bearer, days_ago


@pytest.fixture
def twin(unit):
    return unit.open_case(name="Quentin Quillfeather", aliases=["Quill"], date_of_birth=days_ago(9000))


def standing(case, *fields):
    return sorted(case.reports.filter(withdrawn=None, signal="venue_visit").values_list(*fields))


def preview(client, case, other):
    url = f"{reverse('people:merge', args=[case.pk])}?other={other.reference}"
    form = client.get(url).context["form"]
    return url, form.pairs, {"reason": "One person.", "seen": form["seen"].value()}


@pytest.mark.parametrize(
    ("is_ticked", "expected"),
    [
        (False, [("At the gate.", "P"), ("At the shop.", "C")]),
        (True, [("At the gate.\n\nAt the shop.", "C")]),
    ],
)
def test_lookalikes_stay_two_unless_ticked_and_no_note_is_lost(
    unit, case, twin, client_for, is_ticked, expected
):
    unit.add_report(case, note="At the gate.", handling="P")
    unit.add_report(twin, note="At the shop.", handling="C")
    client = client_for(unit.supervisor)
    url, [(_, token, starts_ticked)], form = preview(client, case, twin)
    assert not starts_ticked
    assert client.post(url, form | {"same": [token] * is_ticked}).status_code == 302
    assert standing(case, "note", "handling") == expected
    undo_merge(unit.supervisor, case.merges.get(), "Two people.")
    assert [standing(each, "note") for each in (case, twin)] == [[("At the gate.",)], [("At the shop.",)]]


@pytest.mark.parametrize(("body", "count"), [({}, 1), ({"same": []}, 2)])
def test_an_identical_pair_counts_once_unless_it_is_parted(unit, case, twin, body, count):
    held, incoming = unit.add_report(case, note="Seen."), unit.add_report(twin, note="seen.")
    api = bearer(unit.supervisor)
    (pair,) = api.get(f"/api/cases/{case.pk}/merge-preview?other={twin.reference}").json()["pairs"]
    assert (pair["held"]["id"], pair["incoming"]["id"], pair["is_identical"]) == (held.pk, incoming.pk, True)
    api.post(f"/api/cases/{case.pk}/merges", {"other": twin.reference, "reason": "One."} | body)
    assert len(standing(case, "pk")) == count


def test_a_merge_is_not_confirmed_over_reports_that_its_preview_lacked(unit, case, twin, client_for):
    client = client_for(unit.supervisor)
    url, _, form = preview(client, case, twin)
    unit.add_report(twin)
    assert client.post(url, form).context["form"].has_error("__all__", "stale")
    with pytest.raises(InputError) as raised:
        merge_cases(unit.supervisor, case, twin, "One person.", [(1, 2)])
    assert [fault.field for fault in raised.value.faults] == ["same"]
    assert not case.merges.exists()


def holdings(case):
    case = Case.objects.get(pk=case.pk)
    return {
        "aliases": sorted(case.subject.aliases.values_list("name", flat=True)),
        "born": case.subject.date_of_birth,
        "victims": sorted(case.parties.filter(ended_on=None).values_list("details", flat=True)),
        "actions": case.actions.count(),
        "escalations": case.escalations.count(),
        "links": case.links.count() + case.links_back.count(),
        "files": sorted(case.attachments.values_list("name", "report__case")),
    }


def test_everything_comes_over_and_goes_back(unit, case, twin):
    parties.add_party(unit.analyst, case, "victim", "Pat", "Has an alarm.")
    parties.add_party(unit.analyst, twin, "victim", "Pat", "Has moved house.")
    records.add_action(unit.analyst, twin, "Ring Pat", unit.analyst, days_ago(-1))
    escalate(unit.analyst, twin, "Seen near Pat.")
    links.add_link(unit.analyst, twin, unit.open_case(), "family", "Cousins")
    attach(unit.analyst, unit.add_report(twin, "calls", "2"), "new.txt", b"1")
    attach(unit.analyst, slip := unit.add_report(twin, "map_searches", "1"), "corrected.txt", b"2")
    correct_report(unit.analyst, slip, "Miscounted.", value="3")
    attach(unit.analyst, unit.add_report(case, note="Gate"), "held.txt", b"3")
    attach(unit.analyst, unit.add_report(twin, note="Shop"), "paired.txt", b"4")
    before = [holdings(case), holdings(twin)]

    same = [pair.ids for pair in plan_merge(case, twin).pairs]
    merge = merge_cases(unit.supervisor, case, twin, "One person.", same)
    assert holdings(case) == {
        "aliases": ["Quentin Quillfeather", "Quill"],
        "born": days_ago(9000),
        "victims": ["Has an alarm.", "Has moved house."],
        "actions": 1,
        "escalations": 1,
        "links": 1,
        "files": [(f"{name}.txt", case.pk) for name in ("corrected", "held", "new", "paired")],
    }
    assert not case.attachments.exclude(report__withdrawn=None).exists()
    undo_merge(unit.supervisor, merge, "Two people.")
    assert [holdings(case), holdings(twin)] == before


def test_work_sent_from_a_stale_page_is_not_buried_on_the_merged_case(unit, case, twin):
    report = unit.add_report(twin)
    merge_cases(unit.supervisor, case, twin, "One person.")
    for write in (
        lambda: records.add_action(unit.analyst, twin, "Ring Pat", unit.analyst, days_ago(-1)),
        lambda: records.add_note(unit.analyst, twin, days_ago(0), "Pat rang.", "C"),
        lambda: attach(unit.analyst, report, "letter.txt", b"1"),
    ):
        with pytest.raises(InputError, match="merged"):
            write()


@pytest.mark.slow
def test_more_pairs_than_a_form_can_send_are_merged(unit, case, twin, client_for):
    rows = [
        {"case": str(each), "date": days_ago(1), "signal": "venue_visit", "value": "yes", "note": str(number)}
        for each in (case, twin)
        for number in range(1100)
    ]
    add_rows(unit.analyst, pl.DataFrame(rows))
    client = client_for(unit.supervisor)
    url, pairs, form = preview(client, case, twin)
    assert client.post(url, form | {"same": [token for _, token, _ in pairs]}).status_code == 302
    assert len(standing(case, "pk")) == 1100
