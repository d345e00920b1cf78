import polars as pl
import pytest

from casebayes.web.casework.search import query, referrals
from casebayes.web.casework.search.models import ReferralTerms
from casebayes.web.casework.search.query import search
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.extraction import Outcome
from casebayes.web.governance.retention import redaction
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.referrals import links, services, submission, triage
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.tasks import delete_declined_items, read_referrals_files
from tests.web import sample_files as files
from tests.web.factories import bearer, days_ago


@pytest.fixture
def item(unit):
    return services.receive(
        unit.analyst, name="Sean O’Connor", summary="Shouted at <b>Ann Maple by the boathouse"
    )


def found(user, words):
    results = search(user, words)
    assert results.referrals_found == len(results.referrals)
    return [hit.referral for hit in results.referrals]


def test_a_declined_referral_is_found_by_its_team_until_it_is_deleted(unit, item, client_for, travel):
    hits, misses = ["oconnor", "boat", '"ann maple"'], ['"maple ann"', "house", "isolated"]
    assert [words for words in hits + misses if found(unit.analyst, words)] == hits
    triage.decline(unit.analyst, item, "An isolated outburst.")
    assert (found(unit.outsider, "isolated"), found(unit.analyst, "isolated")) == ([], [item])
    page = client_for(unit.analyst).get("/search/?q=ann").text
    assert ("&lt;b&gt;<mark>Ann</mark>" in page, "Declined" in page) == (True, True)
    assert Entry.objects.latest("pk").details["referrals"] == [item.pk]
    (hit,) = bearer(unit.analyst).get("/api/search?q=isolated").json()["referrals"]
    assert (hit["referral_id"], hit["status"], hit["excerpts"][0]["kind"]) == (
        item.pk,
        "declined",
        "Why declined",
    )
    travel(91)
    delete_declined_items()
    assert not ReferralTerms.objects.exists()


def test_a_referral_s_files_are_found_with_it_and_then_with_its_case(unit, case, client_for):
    link = links.make_link(unit.supervisor, unit.team, "Ward", "999")
    sent = [("a.pdf", files.pdf("Boathouse")), ("b.pdf", files.locked_pdf())]
    item = submission.submit(link, "192.0.2.1", "", sent, summary="A worry").referral
    assert (found(unit.analyst, "boathouse"), search(unit.analyst, "worry").files_waiting) == ([], 2)
    read_referrals_files()
    assert found(unit.analyst, "boathouse") == found(unit.analyst, item.receipt) == [item]
    assert Outcome.LOCKED.problem in client_for(unit.analyst).get(item.get_absolute_url()).text
    triage.attach(unit.analyst, item, case)
    assert (found(unit.analyst, "worry"), search(unit.analyst, "worry").cases_found) == ([], 1)
    triage.undo(unit.analyst, item, "Someone else.")
    assert (found(unit.analyst, "boathouse"), search(unit.analyst, "worry").cases_found) == ([item], 0)


def test_held_reports_are_found_unless_they_wait_for_a_hidden_case(unit):
    hidden = unit.open_case(owner=unit.supervisor, restricted=True)

    def hold(reference, note):
        row = {"case": reference, "date": days_ago(1), "signal": "calls", "value": "1", "note": note}
        services.hold_reports(unit.analyst, services.split_unmatched(unit.analyst, pl.DataFrame([row]))[1])

    for word in ("boathouse", "jetty"):
        hold("NEW-1", word)
        hold(hidden.reference, word)
        assert [len(found(user, word)) for user in (unit.analyst, unit.supervisor)] == [1, 2]


def test_a_change_during_indexing_is_not_missed(unit, item, monkeypatch):
    terms_of = referrals.terms_of
    with monkeypatch.context() as patch:
        patch.setattr(
            referrals, "terms_of", lambda texts: triage.decline(unit.analyst, item, "Late") or terms_of(texts)
        )
        referrals.catch_up_referrals(Referral.objects.all())
    assert found(unit.analyst, "late") == [item]


def test_a_redacted_name_leaves_a_referral_s_terms(unit, item):
    ann = unit.open_case(name="Ann Maple")
    assert found(unit.analyst, "maple") == [item]
    mentions = redaction.survey(unit.supervisor, ann)
    erase(unit.supervisor, [ann], Ground.REQUEST, mentions, mentions.visible)
    assert not ReferralTerms.objects.filter(terms__contains="maple").exists()
    assert (found(unit.analyst, "maple"), found(unit.analyst, "boathouse")) == ([], [item])


def test_referrals_follow_the_last_case_across_pages(unit, monkeypatch):
    monkeypatch.setattr(query, "HITS_A_PAGE", 2)
    cases = [unit.open_case(name="Rowan") for _ in range(3)]
    items = [services.receive(unit.analyst, name="Rowan", summary="A worry") for _ in range(2)]
    pages = [search(unit.analyst, "rowan", number) for number in (1, 2, 3)]
    shown = [[hit.case for hit in page.hits] + [hit.referral for hit in page.referrals] for page in pages]
    assert shown == [[cases[2], cases[1]], [cases[0], items[1]], [items[0]]]
    assert pages[0].first_page_of_referrals == 2
