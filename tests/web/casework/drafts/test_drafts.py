import io
import random
import re
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse

from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.casefile.services.records import set_summary
from casebayes.web.casework.drafts import services
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.governance.administration.services import change_user, reset_password
from casebayes.web.governance.oversight.person_export import export
from casebayes.web.governance.retention import erasure, redaction
from casebayes.web.intake.referrals.services import receive
from tests.web.casework.drafts.tabs import Tab
from tests.web.core.test_write_lock import another_writer
from tests.web.factories import PASSWORD, bearer, days_ago, make_user
from tests.web.strain.walking import undone

WORDS = "Rang the school <b>twice</b>."


@pytest.fixture
def client(unit, client_for):
    return client_for(unit.analyst)


@pytest.fixture
def url(case):
    return reverse("casework:add-note", args=[case.pk])


def texts():
    return sorted(each.answers["text"][0] for each in FormDraft.objects.filter(ended=False))


def sign_in(client, user, url=None):
    url = url or reverse("accounts:sign-in")
    client.get(url)
    token = client.cookies["casebayes_csrf"].value
    credentials = {"username": user.username, "password": PASSWORD, "csrfmiddlewaretoken": token}
    return client.post(url, credentials)


def test_a_draft_is_resumed_and_ends_when_its_form_is_saved(client, case, url):
    Tab(client, url).type(text=WORDS, date=str(days_ago(3)))
    assert not case.notes.exists()
    for page in ("/", reverse("casework:case", args=[case.pk]), reverse("drafts:list")):
        assert f'{url}?draft={FormDraft.objects.get().pk}">Add a note' in client.get(page).text
    tab = Tab(client, url)
    assert "carrying on from a draft" in tab.page.text
    assert tab.save().status_code == 302
    assert list(case.notes.values_list("text", "date")) == [(WORDS, days_ago(3))]
    assert (texts(), Tab(client, url).values["text"]) == ([], "")


def test_a_draft_can_be_read_and_discarded_or_left_for_another(client, url):
    tab = Tab(client, url).type(text=WORDS)
    late, draft = dict(tab.values), FormDraft.objects.get()
    assert "&lt;b&gt;twice" in client.get(draft.get_absolute_url()).text
    other = Tab(client, f"{url}?draft=new")
    assert other.values["text"] == ""
    other.type(text="Another matter.")
    assert Tab(client, f"{url}?draft={draft.pk}").values["text"] == WORDS
    assert client.post(draft.get_absolute_url(), {"again": ""}).url == url
    tab.autosave(values=late)
    assert texts() == ["Another matter."]
    other.change(text="").autosave("blank")
    assert texts() == []


@pytest.mark.parametrize("types_more", [False, True])
def test_a_resumed_form_s_link_discards_its_draft(client, url, types_more):
    Tab(client, url).type(text="Begun.")
    tab = Tab(client, url)
    if types_more:
        tab.type(text="Carried on.")
    link = re.search('href="([^"]+)">Discard the draft', tab.page.text)[1]
    assert (client.post(link).status_code, texts()) == (302, [])


def test_two_tabs_on_one_draft_lose_nothing(client, url):
    first = Tab(client, url).type(text="Begun.")
    Tab(client, url).type(text="Begun, and carried on.")
    assert texts() == ["Begun, and carried on."]
    first.type(text="Begun, and changed.")
    assert texts() == ["Begun, and carried on.", "Begun, and changed."]


def test_autosaves_may_arrive_in_any_order_and_never_revive_what_was_saved(client, url):
    chance = random.Random(0)
    for saves in (False, True) * 4:
        with undone():
            tab = Tab(client, url)
            sent = [dict(tab.change(text=f"Take {number}").values) for number in range(3)] * 2
            sent += [None] * saves
            for values in chance.sample(sent, len(sent)):
                tab.autosave(values=values) if values else tab.save()
            assert texts() == ([] if saves else ["Take 2"])


def test_a_refused_form_keeps_its_one_draft_and_an_untouched_one_makes_none(client, url):
    tab = Tab(client, url)
    assert (tab.save().status_code, texts()) == (200, [])
    assert tab.change(text=WORDS, date="").save().status_code == 200
    assert texts() == [WORDS]
    assert tab.change(date=str(days_ago(0))).save().status_code == 302
    assert texts() == []


def test_a_server_error_keeps_the_draft(client, url, monkeypatch):
    tab, client.raise_request_exception = Tab(client, url), False
    monkeypatch.setattr("casebayes.web.casework.casefile.services.records.add_note", lambda *_, **__: 1 / 0)
    assert (tab.change(text=WORDS).save().status_code, texts()) == (500, [WORDS])
    assert not FormDraft.objects.get().was_sent


def test_a_stale_draft_does_not_replace_what_a_colleague_has_saved(unit, client, case):
    url = reverse("casework:summary", args=[case.pk])
    Tab(client, url).type(text="Mine.")
    set_summary(unit.supervisor, case, text="Theirs.", replaces=None)
    for _ in range(2):  # Leaving the warning and coming back does not get round it.
        tab = Tab(client, url)
        assert "Theirs." in tab.change().save().text
        assert case.summaries.last().text == "Theirs."
    assert (tab.save().status_code, case.summaries.last().text) == (302, "Mine.")


def test_a_draft_of_the_details_changes_only_what_its_author_changed(unit, case, client_for):
    colleague, url = make_user("analyst", unit.team), reverse("casework:edit", args=[case.pk])
    Tab(client_for(colleague), url).type(area="East")
    edit_case(unit.supervisor, case, case.edits, route="Police", owner=colleague, restricted=True)
    assert Tab(client_for(colleague), url).save().status_code == 302
    case.refresh_from_db()
    assert (case.area, case.route, case.owner, case.restricted) == ("East", "Police", colleague, True)


def test_a_draft_of_a_closure_is_refused_once_after_a_new_report(unit, client, case):
    url = reverse("supervision:close", args=[case.pk])
    Tab(client, url).type(reason="All quiet.")
    unit.add_report(case)
    assert "The case has changed since you opened" in Tab(client, url).save().text
    assert not case.closures.exists()


def test_a_report_resumes_with_the_fields_of_its_signal(client, case):
    url = reverse("casework:add-report", args=[case.pk])
    Tab(client, url).type(signal="venue_visit", value="yes", note=WORDS)
    assert Tab(client, url).save().status_code == 302
    assert case.reports.get(signal="venue_visit", value="yes").note == WORDS


def test_saving_after_the_time_out_keeps_the_form_for_its_author_alone(unit, client, case, url, travel):
    tab = Tab(client, url).change(text=WORDS)
    travel(1)
    to_sign_in = tab.save().url
    assert parse_qs(urlsplit(to_sign_in).query)["next"] == [url]
    shown = client.get(to_sign_in).text
    assert ("What you typed is kept" in shown, "school" in shown, case.notes.exists()) == (True, False, False)
    someone_else = Client()
    sign_in(someone_else, unit.supervisor)
    assert Tab(someone_else, url).values["text"] == ""
    assert sign_in(client, unit.analyst, to_sign_in).url == url
    assert "sent, but not saved" in client.get("/").text
    tab = Tab(client, url)
    assert "This has not been saved yet" in tab.page.text
    tab.save()
    assert (case.notes.get().text, texts()) == (WORDS, [])


def test_signing_in_again_in_another_tab_loses_nothing(unit, url, travel):
    client = Client(enforce_csrf_checks=True)
    sign_in(client, unit.analyst)
    tab = Tab(client, url).change(text=WORDS, csrfmiddlewaretoken=client.cookies["casebayes_csrf"].value)
    travel(1)
    sign_in(client, unit.analyst)
    assert tab.save().url == url
    assert Tab(client, url).values["text"] == WORDS


def test_a_password_form_keeps_nothing_and_says_so(client, travel):
    url = reverse("accounts:password")
    assert "draft_ticket" not in client.get(url).text
    travel(1)
    page = client.post(url, {"old_password": PASSWORD}, follow=True)
    assert ("Sign in, and do it again" in page.text, FormDraft.objects.exists()) == (True, False)


def test_only_typing_puts_off_the_time_out_and_nothing_undoes_it(client, url, travel):
    tab = Tab(client, url).change(text=WORDS)
    expiry = Session.objects.get().expire_date
    travel(20 / 1440)
    tab.autosave("")
    assert Session.objects.get().expire_date == expiry
    tab.autosave()
    assert Session.objects.get().expire_date > expiry
    travel(1)
    assert tab.change(text="More.").autosave().json() == {"signed_in": False}
    assert (texts(), client.get(url).status_code) == (["More."], 302)


def test_a_signed_out_page_stops_being_good(unit, client, url, travel):
    tab = Tab(client, url).change(text=WORDS)
    assert tab.autosave(values=tab.values | {"draft_ticket": "made up"}).status_code == 400
    travel(8)
    assert tab.autosave().status_code == 400
    travel(0)
    reset_password(unit.administrator, unit.analyst)
    assert tab.autosave().status_code == 400
    assert ("unsaved=kept" in tab.save().url, texts()) == (False, [])


def test_autosave_waits_for_no_writer(transactional_db, client, url):
    tab = Tab(client, url).change(text=WORDS)
    with another_writer():
        assert (tab.autosave().status_code, texts()) == (202, [])
    assert texts() == [WORDS]


def test_limits_are_refused_in_words_and_bad_characters_are_dropped(client, url, monkeypatch):
    tab = Tab(client, url).type(text="a\0b")
    assert "1,000,000 characters" in tab.change(text="x" * 1_000_001).autosave().json()["problem"]
    assert "1,000,000 characters" in client.post(reverse("drafts:later"), tab.values).text
    monkeypatch.setattr(services, "MOST_DRAFTS", 1)
    assert (
        "Finish or discard" in Tab(client, f"{url}?draft=new").change(text="c").autosave().json()["problem"]
    )
    assert texts() == ["ab"]
    Tab(client, url).type(text="abc")


def test_nobody_else_can_read_or_discard_a_draft(unit, client, case, url, client_for):
    Tab(client, url).type(text=WORDS)
    draft, supervisor = FormDraft.objects.get(), client_for(unit.supervisor)
    for page in (f"{url}?draft={draft.pk}", reverse("drafts:list"), "/search/?q=twice"):
        assert "school" not in supervisor.get(page).text
    assert supervisor.post(draft.get_absolute_url()).status_code == 404
    assert bearer(unit.supervisor).post(f"/api/drafts/{draft.pk}/deletion").status_code == 404
    with ZipFile(io.BytesIO(export(unit.auditor, case.subject))) as archive:
        assert [name for name in archive.namelist() if b"school" in archive.read(name)] == []
    api = bearer(unit.analyst)
    assert [(each["title"], each["case_id"]) for each in api.get("/api/drafts").json()] == [
        ("Add a note", case.pk)
    ]
    assert (api.post(f"/api/drafts/{draft.pk}/deletion").status_code, texts()) == (200, [])


def test_a_draft_is_hidden_with_its_case_or_referral(unit, case, url, client_for):
    colleague = make_user("analyst", unit.team)
    client, item = client_for(colleague), receive(unit.analyst, name="Ann Fictive", summary="Shouted.")
    tab = Tab(client, url).type(text=WORDS)
    Tab(client, reverse("caseload:open-referral", args=[item.pk])).type(basis_fact="Shouted.")
    assert services.drafts_of(colleague).count() == 2
    edit_case(unit.supervisor, case, case.edits, restricted=True)
    assert services.drafts_of(colleague).get().referral == item
    assert client.get(FormDraft.objects.get(case=case).get_absolute_url()).status_code == 404
    assert tab.change(text="More.").autosave().status_code == 422
    colleague.teams.clear()
    assert not services.drafts_of(colleague).exists()


def test_a_draft_follows_a_merge_and_its_undoing(unit, client, case, url):
    Tab(client, url).type(text=WORDS)
    kept = unit.open_case()
    there = reverse("casework:add-note", args=[kept.pk])
    merge = merge_cases(unit.supervisor, kept, case, "One person")
    assert f"{there}?draft=" in client.get(reverse("drafts:list")).text
    with undone():
        tab = Tab(client, there)
        assert f"You began it on case {case.reference}" in tab.page.text
        tab.save()
        assert (kept.notes.get().text, texts()) == (WORDS, [])
    undo_merge(unit.supervisor, merge, "Twins")
    assert [Tab(client, each).values["text"] for each in (there, url)] == ["", WORDS]


def test_erasure_reaches_every_draft_that_names_the_person(unit, client, case, url, monkeypatch):
    monkeypatch.setattr(erasure, "scrub", lambda: True)
    other = unit.open_case(name="Stays Onfile")
    tab = Tab(client, url).type(text=WORDS)
    Tab(client, reverse("casework:add-note", args=[other.pk])).type(text="Met ZOE Exampleton at the gate.")
    Tab(client, reverse("intake:new")).type(name="Zoë Exampleton", summary="Shouted.")
    assert redaction.survey(unit.supervisor, case) == redaction.MentionSurvey([], [])
    erasure.erase(unit.supervisor, [case], erasure.Ground.REQUEST)
    assert tab.change(text="More.").autosave().status_code == 422
    assert texts() == ["Met [erased] at the gate."]
    assert "Shouted" not in repr(list(FormDraft.objects.values()))


def test_drafts_expire_and_go_with_a_closed_account(unit, client, url, client_for, travel):
    Tab(client, url).type(text="Old.")
    travel(29)
    Tab(client_for(unit.supervisor), url).type(text="Recent.")
    services.delete_expired()
    assert texts() == ["Old.", "Recent."]
    travel(31)
    assert not services.drafts_of(unit.analyst).exists()
    services.delete_expired()
    assert texts() == ["Recent."]
    change_user(unit.administrator, unit.supervisor, is_active=False)
    assert not FormDraft.objects.exists()
