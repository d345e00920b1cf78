import re
from dataclasses import replace

import pytest
from django.db.models import F
from django.urls import reverse

from casebayes.reporting.document import Paragraph, to_pdf
from casebayes.web.cases.models import Note
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.cases.shadow import set_shadow_mode
from casebayes.web.casework.briefs.services import Contents, Message, draft_brief
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.casework.supervision.partners import mark_told
from casebayes.web.core.auditlog.models import Entry
from tests.reporting.reading import pdf_text
from tests.web.factories import days_ago, template_model

EVERYTHING = Contents(True, True, True, True, True)
MESSAGE = Message("A partner")


def pages_of(pdf):
    return [" ".join(page.split()) for page in pdf_text(pdf).split("\f")[:-1]]


@pytest.fixture
def case(unit):
    case = unit.open_case(model=template_model("lone-actor"))
    unit.add_report(
        case, "threat_made", date=days_ago(40), handling="P", origin="OPEN-SOURCE", note="OPEN-NOTE"
    )
    return case


def add_secrets(unit, case):
    for signal, value in [("weapon_acquired", "yes"), ("motivation", "a1 v6"), ("incident", "failed_attack")]:
        unit.add_report(
            case, signal, value, days_ago(9), grade="1A", origin="SECRET-SOURCE", note="SECRET-NOTE"
        )
    unit.add_report(case, "override", "acting_alone", note="SECRET-REASON")
    Note.objects.create(case=case, author=unit.analyst, text="SECRET-MEMO")


@pytest.mark.parametrize("contents", [Contents(), Contents(with_sources=True, with_notes=True)])
def test_the_brief_is_the_same_with_or_without_conditional_reports(unit, case, contents):
    before = draft_brief(unit.analyst, case, contents, MESSAGE)
    add_secrets(unit, case)
    after = draft_brief(unit.analyst, case, contents, MESSAGE)
    assert after.document == before.document
    assert (before.withheld, after.withheld) == (0, 4)


def test_each_choice_adds_just_its_own_part(unit, case):
    add_secrets(unit, case)
    markers = ["OPEN-SOURCE", "OPEN-NOTE", "Obtained a weapon", "SECRET-SOURCE", "SECRET-NOTE", "SECRET-MEMO"]
    for contents, expected in [
        (Contents(), []),
        (Contents(with_sources=True), ["OPEN-SOURCE"]),
        (Contents(with_notes=True), ["OPEN-NOTE"]),
        (Contents(with_conditions=True), ["Obtained a weapon"]),
        (EVERYTHING, markers),
    ]:
        written = repr(draft_brief(unit.analyst, case, contents, MESSAGE).document)
        assert [marker for marker in markers if marker in written] == expected


def test_a_brief_is_one_page_however_much_there_is(unit, case):
    add_secrets(unit, case)
    for day in range(8):
        unit.add_report(case, "reconnaissance", date=days_ago(day), origin="W" * 200, note="Word " * 900)
    document = draft_brief(
        unit.analyst, case, EVERYTHING, Message("#panic() " * 33, "M" * 300, "Word " * 300, "Ask " * 125)
    ).document
    swollen = replace(document, blocks=[*document.blocks, *[Paragraph("More.")] * 60, Paragraph("The end.")])
    (page,) = pages_of(to_pdf(swollen))
    assert "#panic()" in page
    assert "The end." in page


def test_issuing_records_the_recipient_and_the_reports(unit, case, client_for):
    shared = set(case.reports.all())
    add_secrets(unit, case)
    client, url = client_for(unit.analyst), reverse("briefs:new", args=[case.pk])
    typed = {"recipient": "Dr Partner", "summary": "He made a threat.", "request": "Lock the side door."}
    for refused, message in [
        ({"recipient": "Dr Partner"}, "required"),
        (typed | {"seen": "earlier"}, "changed since the preview"),
    ]:
        assert message in client.post(url, refused).text
    assert not case.disclosures.exists()

    (page,) = pages_of(client.post(url, typed | {"with_figure": "on"}).getvalue())
    assert all(words in page for words in (*typed.values(), "Exampleton"))
    assert list(case.disclosures.values("request", "with_figure")) == [
        {"request": typed["request"], "with_figure": False}
    ]
    disclosure = case.disclosures.get()
    assert (disclosure.recipient, set(disclosure.reports.all())) == ("Dr Partner", shared)
    assert Entry.objects.get(action="brief.disclose").details["disclosure"] == disclosure.pk

    withdraw_report(unit.analyst, case.reports.get(signal="threat_made"), "Mistaken.")
    assert "Tell the recipient" in client.get(reverse("briefs:list", args=[case.pk])).text
    mark_told(unit.analyst, disclosure, [report.pk for report in shared])
    assert "Tell the recipient" not in client.get(reverse("briefs:list", args=[case.pk])).text


def test_a_case_with_nothing_to_share_is_marked_thin(unit):
    assert "Thin evidence" in repr(
        draft_brief(unit.analyst, unit.open_case(), Contents(with_figure=True), MESSAGE).document
    )


def keys_of(draft):
    return {block.key: block for block in draft.document.blocks}


def test_a_figure_that_would_mislead_is_not_given(unit, case):
    before = draft_brief(unit.analyst, case, Contents(with_figure=True), MESSAGE)
    (page,) = pages_of(to_pdf(before.document))
    assert "credible interval" in page
    assert (page.lower().count("illustrative"), len(set(re.findall(r"\d in (10[0,]*0)", page)))) == (1, 1)

    add_secrets(unit, case)
    after = draft_brief(unit.analyst, case, Contents(with_figure=True), MESSAGE)
    assert (before.figure_refused, after.figure_refused, after.withheld_red_flags > 0) == (False, True, True)
    assert after.document == draft_brief(unit.analyst, case, Contents(), MESSAGE).document
    assert not re.search(r"\d in 10|new case", repr(after.document))
    assert "figure" in keys_of(draft_brief(unit.analyst, case, EVERYTHING, MESSAGE))


def test_no_figure_is_given_in_shadow_mode(unit, case):
    set_shadow_mode(unit.administrator, True)
    assert "figure" not in keys_of(draft_brief(unit.analyst, case, EVERYTHING, MESSAGE))


def test_reports_are_in_words_and_people_are_named_only_if_asked_for(unit, case):
    Party.objects.create(case=case, author=unit.analyst, kind="person", name="Dr Atrisk")
    Party.objects.create(case=case, author=unit.analyst, kind="witness", name="A Witness")
    KeyDate.objects.create(case=case, author=unit.analyst, kind="event", date=days_ago(-4), text="Surgery")
    plain = keys_of(draft_brief(unit.analyst, case, Contents(), MESSAGE))
    assert ([row[1] for row in plain["reports"].rows], "facts" in plain) == (["Made a threat"], False)
    at_risk, next_date = keys_of(draft_brief(unit.analyst, case, Contents(with_people=True), MESSAGE))[
        "facts"
    ].items
    assert (at_risk, "Surgery" in next_date) == ("At risk: Dr Atrisk", True)


def test_grave_reports_and_a_release_to_come_are_listed_whatever_they_do_to_the_figure(unit):
    case = unit.open_case(model=template_model("stalking"))
    model = case.estimate.version.definition
    grave = ("assault", "threat_made", "target_approached", "target_tracked", "home_entered")
    for signal in grave:
        unit.add_report(case, signal, "yes", days_ago(90), grade="1A", handling="P")
    for name in ("custody", "past_violence", "major_loss", "separation", "weapon_access", "substance_misuse"):
        unit.add_report(case, f"circumstance:{name}", "start", days_ago(60), handling="P")
    case.reports.update(recorded=F("date"))
    unit.add_report(case, "circumstance:custody", "stop", days_ago(-4), handling="P")
    listed = [row[1] for row in keys_of(draft_brief(unit.analyst, case, Contents(), MESSAGE))["reports"].rows]
    assert listed[0] == "In custody (due to end)"
    assert {"In custody (began)", *(model.signals[name].label for name in grave)} <= set(listed)
