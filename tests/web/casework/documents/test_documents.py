"""A document is entered once, with its original and all its facts."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casebayes.assessment.assess import assess
from casebayes.errors import InputError
from casebayes.web.cases.attention import ReasonKind, reasons_for
from casebayes.web.cases.models import SourceDocument
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.documents import withdraw_document
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.reports import correct_report
from casebayes.web.cases.services.retellings import retellings_of
from casebayes.web.cases.shadow import set_shadow_mode
from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.briefs.services import Contents, Message, draft_brief
from casebayes.web.casework.documents import uploads
from casebayes.web.casework.documents.facts import Fact
from casebayes.web.casework.documents.models import DocumentUpload
from casebayes.web.casework.documents.services import enter_document
from casebayes.web.casework.people.merge import added_since, merge_cases, undo_merge
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.search.query import search
from casebayes.web.core.extraction import Extracted, Outcome
from casebayes.web.governance.oversight.person_export import export
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.services import receive
from tests.web import sample_files
from tests.web.casework.casefile.pages import text_of
from tests.web.factories import bearer, days_ago

CUSTODY, WEAPON = "circumstance:custody", "circumstance:weapon_access"
FACTS = [Fact("threat_made", "yes"), Fact("hostile_messages", "40"), Fact(WEAPON, "start")]


def address(name, case, *ids):
    return reverse(f"documents:{name}", args=[case.pk, *ids])


def answers(*signals, **more):
    """``threat_made__date=…`` answers a field of a fact."""
    usual = {"text": "He said it.", "origin": "Log 7", "date": days_ago(2), "grade": "1A", "handling": "C"}
    own = {f":{name.replace('__', ':')}" if "__" in name else name: value for name, value in more.items()}
    return usual | {"facts": [f":{signal}" for signal in signals]} | own


def entered(unit, case, facts=FACTS, **source):
    usual = {"date": days_ago(2), "origin": "Log 7", "text": "He said it."}
    return enter_document(unit.analyst, case, facts=facts, **usual | source)


def standing(case):
    rows = case.reports.filter(withdrawn=None).exclude(signal__in=("opened", "closed"))
    return sorted(rows.values_list("signal", "value"))


def risk_of(case):
    case.refresh_from_db()
    return case.risk


def file(name="log.txt", data=b"Parked outside."):
    return SimpleUploadedFile(name, data)


@pytest.fixture
def client(unit, client_for):
    return client_for(unit.analyst)


@pytest.fixture
def read_at_once(monkeypatch):
    """Spares a process for each file, where the reading is beside the point."""
    monkeypatch.setattr(uploads, "extract_text", lambda name, data: Extracted(Outcome.READ, data.decode()))


def test_facts_share_the_source_and_do_what_the_preview_said(unit, case, client):
    form = answers("threat_made", "hostile_messages", WEAPON, hostile_messages__value=40, nature="fact")
    form |= {":threat_made:date": days_ago(5), "facts": [*form["facts"], "again:threat_made"]}
    previewed = client.post(address("new", case), form | {"preview": ""}).context["supposed"].then.risk
    assert (standing(case), previewed > case.risk) == ([], True)

    assert client.post(address("new", case), form).status_code == 302
    rows = case.documents.get().standing_reports
    assert list(rows.values_list("signal", "value", "date")) == [
        ("threat_made", "yes", days_ago(5)),
        ("hostile_messages", "40", days_ago(2)),
        (WEAPON, "start", days_ago(2)),
        ("threat_made", "yes", days_ago(2)),
    ]
    assert set(rows.values_list("origin", "grade", "handling", "nature")) == {("Log 7", "1A", "C", "fact")}
    assert risk_of(case) == pytest.approx(previewed)


def test_it_raises_what_single_reports_would(unit, case):
    twin = unit.open_case(model=case.model)
    for fact in FACTS:
        unit.add_report(twin, fact.signal, fact.value, days_ago(2), origin="Log 7")
    entered(unit, case)
    assert risk_of(case) == pytest.approx(twin.risk)
    reasons = reasons_for(unit.analyst, [case.pk, twin.pk])
    said = [[(each.kind, each.words) for each in reasons[one.pk]] for one in (case, twin)]
    assert said[0] == said[1]
    assert ReasonKind.RED_FLAG in dict(said[0])


def test_shadow_mode_previews_the_red_flag_and_no_figure(unit, case, client):
    set_shadow_mode(unit.administrator, True)
    preview = text_of(client.post(address("new", case), answers("threat_made", preview="")))
    assert ("Red flag" in preview, "shadow mode" in preview) == (True, True)
    assert not any(sign in preview for sign in (" in 10", "%", "×"))


def test_with_nothing_ticked_it_is_kept_and_found_and_takes_facts_later(unit, case, client):
    before = case.risk
    client.post(address("new", case), answers(text="He keeps a marmoset."))
    document = case.documents.get()
    assert (standing(case), risk_of(case)) == ([], before)
    assert "marmoset" in text_of(client.get(reverse("casework:timeline", args=[case.pk])))
    assert address("document", case, document.pk) in client.get("/search/", {"q": "marmoset"}).text
    client.post(address("add-facts", case, document.pk), {"facts": [":threat_made"]})
    assert list(document.standing_reports.values_list("origin", "grade")) == [("Log 7", "1A")]


@pytest.mark.parametrize(
    ("signals", "more", "said"),
    [
        ([], {"text": " "}, "Paste the document’s text"),
        ([], {"origin": ""}, "Say where it came from"),
        (["hostile_messages"], {}, "How many? This field is required"),
        (["order_breached"], {"order_breached__date": days_ago(-30)}, "is in the future"),
        ([CUSTODY], {}, "Give a day to check that they are held"),
        ([WEAPON], {"grade": "3C"}, "taken as fact"),
        (["no_such_signal"], {}, "no longer has one that you ticked"),
        (["override"], {}, "no longer has one that you ticked"),
    ],
)
def test_one_fault_saves_nothing_and_says_where(case, client, signals, more, said):
    refused = client.post(address("new", case), answers("threat_made", *signals, **more))
    assert said in text_of(refused)
    assert (standing(case), case.documents.count()) == ([], 0)
    assert 'value=":threat_made" checked' in refused.text


def test_a_dropped_file_shows_its_text_outlasts_a_refusal_and_is_kept(unit, case, client):
    letter = sample_files.pdf("Parked outside her flat")
    sent = [file("log.pdf", letter), file("scan.pdf", sample_files.scan()), file("empty.txt", b"")]
    dropped = client.post(address("files", case), {"file": sent})
    assert all(words in text_of(dropped) for words in ("Parked outside her flat", "a scan", "is empty"))
    form = answers(text="", uploads=[each.pk for each in dropped.context["uploads"]])
    assert "Parked outside" in text_of(client.post(address("new", case), form | {"origin": ""}))
    assert not case.attachments.exists()

    client.post(address("new", case), form)
    document = case.documents.get()
    assert bytes(document.attachments.get(name="log.pdf").content.data) == letter
    assert "Parked outside her flat" in text_of(client.get(address("document", case, document.pk)))
    assert "log.pdf" in text_of(client.get(reverse("attachments:list", args=[case.pk])))
    assert not DocumentUpload.objects.exists()


def test_a_waiting_file_is_its_author_s_alone_and_not_for_ever(
    unit, case, client, client_for, travel, read_at_once
):
    client.post(address("files", case), {"file": [file(), file()]})
    upload, colleague = DocumentUpload.objects.get(), client_for(unit.supervisor)
    assert "Parked outside" in text_of(client.get(address("new", case)))
    assert "Parked" not in text_of(colleague.post(address("files", case), {"uploads": upload.pk}))
    colleague.post(address("files", case), {"remove": upload.pk})
    assert "since been removed" in text_of(colleague.post(address("new", case), answers(uploads=upload.pk)))
    client.post(address("new", case), answers())  # From another tab, which did not show it.
    uploads.drop_forgotten()
    assert (case.attachments.count(), DocumentUpload.objects.count()) == (0, 1)
    travel(31)
    uploads.drop_forgotten()
    assert not DocumentUpload.objects.exists()


def test_files_are_limited_and_can_come_with_the_form(case, client, read_at_once):
    sent = [file(f"{number}.txt") for number in range(uploads.MOST_UPLOADS + 1)]
    refused = client.post(address("new", case), answers(file=sent))
    assert "“10.txt” was not taken" in text_of(refused)
    first, *rest = (each.pk for each in refused.context["uploads"])
    client.post(address("files", case), {"remove": first})
    client.post(address("new", case), answers(uploads=rest, file=file("10.txt")))
    assert case.documents.get().attachments.count() == uploads.MOST_UPLOADS


def test_withdrawal_takes_corrections_and_dates_and_leaves_the_rest(unit, case, client):
    unit.add_report(case, "order_breached", origin="Log 7")
    before = case.risk
    custody = Fact(CUSTODY, "start", release_on=days_ago(-40), check_on=days_ago(-20))
    document = entered(unit, case, [*FACTS, custody])
    assert sorted(case.key_dates.values_list("kind", flat=True)) == ["check", "release"]
    correct_report(unit.analyst, document.reports.get(signal="hostile_messages"), "Recounted.", value="45")
    url = address("withdraw", case, document.pk)
    assert client.get(url).context["supposed"].then.risk == pytest.approx(before)
    client.post(url, {"reason": "About another man."})
    assert (standing(case), risk_of(case)) == ([("order_breached", "yes")], pytest.approx(before))
    assert not case.key_dates.filter(ended_on=None).exists()
    assert "About another man." in text_of(client.get(address("document", case, document.pk)))
    again = [
        (url, {"reason": "Twice."}),
        (address("add-facts", case, document.pk), {"facts": ":threat_made"}),
    ]
    assert all("withdrawn or moved meanwhile" in text_of(client.post(*each)) for each in again)


def test_a_fact_that_retells_another_can_count_once(unit, case, client):
    unit.add_report(case, "order_breached", date=days_ago(6), origin="Patrol", grade="1A")
    form = answers("order_breached", preview="")
    assert "Same event and origin" in text_of(client.post(address("new", case), form))
    form |= {":order_breached:origin": "Patrol", ":order_breached:date": days_ago(6)}
    assert client.post(address("new", case), form).context["supposed"].is_unchanged


@pytest.mark.parametrize(("handling", "withheld"), [("C", 3), ("P", 0)])
def test_a_brief_follows_its_handling_and_never_has_the_original(unit, case, handling, withheld):
    entered(unit, case, handling=handling, text="The informant is Quillfeather.")
    brief = draft_brief(
        unit.analyst, case, Contents(with_sources=True, with_notes=True), Message("The school")
    )
    assert (brief.withheld, "Quillfeather" in repr(brief.document)) == (withheld, False)


def test_a_referral_starts_the_page_once_and_undoing_it_takes_the_facts(unit, case, client):
    said = {"summary": "He threatened her.", "referrer": "Ward 4", "received_on": days_ago(3)}
    referral = receive(unit.analyst, name=case.subject.name, **said)
    referral.files.create(name="letter.txt", size=3, data=b"Sir")
    attached = client.post(referral.get_absolute_url(), {"reference": case.reference}, follow=True)
    url = address("from-note", case, case.notes.get().pk)
    assert url in attached.text
    assert url in client.get(referral.get_absolute_url()).text
    page = client.get(url)
    assert ("He threatened her." in text_of(page), "letter.txt" in page.text) == (True, True)
    assert [page.context["form"][name].value() for name in ("origin", "date")] == ["Ward 4", days_ago(3)]

    client.post(url, answers("threat_made"))
    assert client.get(url).url == address("document", case, case.documents.get().pk)
    assert "as a document meanwhile" in text_of(client.post(url, answers("order_breached")))
    assert (standing(case), case.attachments.count()) == ([("threat_made", "yes")], 1)
    triage.undo(unit.analyst, referral, "Another man.")
    assert (standing(case), SourceDocument.objects.count()) == ([], 0)


@pytest.mark.parametrize("is_undone", [False, True])
def test_it_follows_a_merge_and_its_undoing(unit, case, client, read_at_once, is_undone):
    kept, upload = unit.open_case(model=case.model), uploads.hold_upload(unit.analyst, case, "a.txt", b"A")
    document = entered(unit, case, uploads=[upload.pk])
    merge = merge_cases(unit.supervisor, kept, case, "One man.")
    assert "merged into another" in text_of(client.post(address("new", case), answers("threat_made")))
    correct_report(unit.analyst, kept.reports.get(signal="hostile_messages"), "Recounted.", value="45")
    client.post(address("add-facts", kept, document.pk), {"facts": ":order_breached"})
    if is_undone:
        undo_merge(unit.supervisor, merge, "Two men.", [each.pk for each in added_since(merge)])
    holder = case if is_undone else kept
    document = holder.documents.get()
    assert (document.standing_reports.count(), Attachment.objects.get().case) == (4, holder)
    withdraw_document(unit.analyst, document, "Forged.")
    assert standing(holder) == []


@pytest.mark.parametrize("grade", ["", "1A"])
def test_withdrawing_one_of_two_merged_copies_leaves_the_other_s_facts(unit, case, client, grade):
    kept = unit.open_case(model=case.model)
    first, second = entered(unit, kept, FACTS[:1]), entered(unit, case, FACTS[:2], grade=grade)
    merge_cases(unit.supervisor, kept, case, "One man.", [pair.ids for pair in plan_merge(kept, case).pairs])
    url = address("withdraw", kept, second.pk)
    page = client.get(url)
    client.post(url, {"reason": "Entered twice."})
    assert standing(kept) == [("threat_made", "yes")]
    assert "another document" in text_of(page)
    assert risk_of(kept) == pytest.approx(page.context["supposed"].then.risk)
    assert ReasonKind.RED_FLAG in [each.kind for each in reasons_for(unit.analyst, [kept.pk])[kept.pk]]
    withdraw_document(unit.analyst, first, "Forged.")
    assert standing(kept) == []


@pytest.mark.parametrize("returned", [0, 1, 2])
def test_one_entered_since_a_merge_goes_back_if_all_its_facts_do(unit, case, read_at_once, returned):
    kept = unit.open_case(model=case.model)
    merge = merge_cases(unit.supervisor, kept, case, "One man.")
    entered(unit, kept, FACTS[:2], uploads=[uploads.hold_upload(unit.analyst, kept, "a.txt", b"A").pk])
    factless = entered(unit, kept, [])
    undo_merge(unit.supervisor, merge, "Two men.", [each.pk for each in added_since(merge)][:returned])
    document, holder = SourceDocument.objects.exclude(pk=factless.pk).get(), case if returned == 2 else kept
    assert (document.case, Attachment.objects.get().case) == (holder, holder)
    assert document.standing_reports.count() == (1 if returned == 1 else 2)
    assert kept.documents.filter(pk=factless.pk).exists()


def test_a_merged_case_s_referral_is_entered_on_the_kept_one(unit, case, client, client_for):
    referral = receive(unit.analyst, name=case.subject.name, summary="He threatened her.", at_risk="Ward 4")
    triage.attach(unit.analyst, referral, case)
    kept, note = unit.open_case(model=case.model), case.notes.get()
    edit_case(unit.supervisor, kept, kept.edits, readers=[unit.outsider])
    merge = merge_cases(unit.supervisor, kept, case, "One man.")
    url, overview = address("from-note", kept, note.pk), reverse("casework:case", args=[kept.pk])
    assert all(words in client.get(overview).text for words in (url, "Ward 4"))
    assert client.get(address("from-note", case, note.pk)).url == url
    assert client_for(unit.outsider).get(url).status_code == 404

    client.post(url, answers("threat_made"))
    assert (standing(kept), url in client.get(overview).text) == ([("threat_made", "yes")], False)
    undo_merge(unit.supervisor, merge, "Two men.")
    assert SourceDocument.objects.get().case == case


def test_a_waiting_file_follows_its_page_through_a_merge(unit, case, client, read_at_once):
    kept, upload = unit.open_case(model=case.model), uploads.hold_upload(unit.analyst, case, "a.txt", b"A")
    merge_cases(unit.supervisor, kept, case, "One man.")
    assert list(client.get(address("new", kept)).context["uploads"]) == [upload]
    client.post(address("new", kept), answers(uploads=upload.pk))
    assert (kept.attachments.get().name, DocumentUpload.objects.count()) == ("a.txt", 0)


def test_a_search_says_that_a_withdrawn_one_s_file_no_longer_counts(unit, case, read_at_once):
    upload = uploads.hold_upload(unit.analyst, case, "a.txt", b"A marmoset")
    document = entered(unit, case, [], uploads=[upload.pk])
    assert not search(unit.analyst, "marmoset").hits[0].excerpts[0].withdrawn
    withdraw_document(unit.analyst, document, "Forged.")
    assert search(unit.analyst, "marmoset").hits[0].excerpts[0].withdrawn


def test_an_export_has_only_an_excerpt_of_another_person_s_original(unit, case, read_at_once):
    other = unit.open_case(name="Ivo Marsh", model=case.model)
    text = f"Seen with Ivo Marsh. {'Nothing else of him. ' * 10}The informant is Quillfeather."
    entered(unit, case, [], text=text)
    uploads.hold_upload(unit.analyst, case, "a.txt", text.encode())
    with ZipFile(BytesIO(export(unit.auditor, other.subject))) as archive:
        pages = [archive.read(name).decode() for name in archive.namelist()]
    assert {page.count("Seen with Ivo Marsh") for page in pages} == {2}
    assert not any("Quillfeather" in page for page in pages)


def test_the_api_enters_reads_adds_to_and_withdraws_one(unit, case):
    api, url = bearer(unit.analyst), f"/api/cases/{case.pk}/documents"
    body = {"key": "7", "date": days_ago(2), "origin": "Log 7", "grade": "b2", "text": "He said it."}
    facts = [{"signal": "threat_made", "value": True}, {"signal": "hostile_messages", "value": 40}]
    refused = api.post(url, body | {"facts": [*facts, {"signal": "adjust:pace", "value": 2}]})
    assert [fault["where"] for fault in refused.json()["faults"]] == ["row 3, signal"]
    assert api.post(url, body | {"grade": "9Z"}).json()["faults"][0]["where"] == "grade"

    first, second = (api.post(url, body | {"facts": facts}).json() for _ in range(2))
    assert (first, first["grade"], len(first["report_ids"])) == (second, "B2", 2)
    sent = f"/api/cases/{case.pk}/attachments?name=a.txt&document_id={first['id']}"
    assert api.post(sent, b"A", content_type="application/octet-stream").json()["document_id"] == first["id"]
    assert [each["key"] for each in api.get(url).json()["items"]] == ["7"]
    url += f"/{first['id']}"
    api.post(f"{url}/facts", {"facts": [{"signal": WEAPON, "value": "start"}]})
    assert len(api.get(url).json()["report_ids"]) == len(standing(case)) == 3
    assert all(api.post(f"{url}/withdrawal", {"reason": "Forged."}).json()["withdrawn"] for _ in range(2))
    assert standing(case) == []


def test_too_many_facts_are_refused(unit, case, client):
    form = answers() | {"facts": [f"{number}:threat_made" for number in range(101)]}
    assert "101 are ticked" in text_of(client.post(address("new", case), form))
    with pytest.raises(InputError, match="the most is 100"):
        entered(unit, case, [FACTS[0]] * 101)


def test_its_own_dates_are_no_retellings_of_each_other_but_other_reports_can_be(unit, case):
    def is_flagged():
        case.refresh_from_db()
        assessed = assess_case(case)
        plain = assess(assessed.frame, assessed.version.definition, as_of=days_ago(0))[case.reference]
        assert (case.risk, case.estimate.counted_reports) == (
            pytest.approx(plain.risk),
            plain.counted_reports,
        )
        kinds = {flag.kind.value for flag in assessed.explain(interval=False).result.flags}
        assert kinds == set(case.flag_kinds.split())
        return "possible_retelling" in kinds

    entered(unit, case, [Fact("order_breached", "yes", days_ago(ago)) for ago in (100, 60, 20)])
    assert not is_flagged()
    unit.add_report(case, "order_breached", "yes", days_ago(60), origin="LOG 7")
    assert [each.date for each in retellings_of(case.reports.latest("pk"))] == [days_ago(60)]
    assert not is_flagged()
    entered(unit, case, [Fact("order_breached", "yes")])
    assert is_flagged()


def test_the_preview_takes_only_another_document_s_dates_for_retellings(unit, case, client):
    form = answers("order_breached", order_breached__date=days_ago(60), preview="")
    form["facts"].append("again:order_breached")
    assert "Possible retelling" not in text_of(client.post(address("new", case), form))
    document = entered(unit, case, [Fact("order_breached", "yes", days_ago(100))])
    assert "Possible retelling" in text_of(client.post(address("new", case), form))
    adding = client.post(address("add-facts", case, document.pk), form)
    assert adding.context["listed"]
    assert "Possible retelling" not in text_of(adding)


@pytest.mark.parametrize(("what", "shown"), [("His appeal", "His appeal"), ("", "No details given")])
def test_a_key_date_says_what_it_is(case, client, what, shown):
    own = {":circumstance:key_date:date": days_ago(-5), ":circumstance:key_date:what": what}
    form = answers("circumstance:key_date", **own)
    assert client.post(address("new", case), form | {"preview": ""}).context["listed"]
    client.post(address("new", case), form)
    assert f"Event: {shown}" in text_of(client.get(reverse("casework:timeline", args=[case.pk])))
    assert case.documents.get().standing_reports.get().note == what
