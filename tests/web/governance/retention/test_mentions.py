import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import models

from casebayes.web.cases.models import Case, Edit, Note
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.casework.search.query import search
from casebayes.web.core.auditlog.chain import record, verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.oversight.person_export import export
from casebayes.web.governance.oversight.person_search import find
from casebayes.web.governance.retention import redaction
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.imports.models import SavedMapping
from casebayes.web.panel.models import AdoptedPlan
from tests.web.factories import days_ago
from tests.web.tables import fill

COMPARISON = "Ann Maple needs the place more. He lives on Maple Road."


@pytest.fixture
def ann(unit):
    return unit.open_case(name="Ann Maple")


@pytest.fixture
def dissent(unit, case):
    plan = AdoptedPlan.objects.create(
        team=unit.team, author=unit.supervisor, adopted_on=days_ago(0), figures={}, size=0
    )
    return plan.dissents.create(case=case, by="R. Lind", text=COMPARISON)


@pytest.fixture
def erasing(unit, ann, client_for):
    """``erasing()`` loads the page, and gives its mentions and a function that sends its form."""
    client, url = client_for(unit.supervisor), f"/retention/{ann.pk}/erase/"

    def load():
        page = client.get(url)
        usual = {each.name: each.value() or "" for each in page.context["form"].hidden_fields()}
        usual |= {"ground": "request", "confirmation": ann.reference}
        mentions = [row["mention"] for row in page.context["mentions"]]
        return mentions, lambda **fields: client.post(url, usual | fields, follow=True)

    return load


def note(case, text):
    return Note.objects.create(case=case, author=case.owner, text=text)


def records(unit, root):
    return json.loads(ZipFile(BytesIO(export(unit.auditor, root))).read("records.json"))


def test_only_the_ticked_mentions_go_and_the_receipt_counts_the_rest(unit, case, ann, dissent, erasing):
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    note(hidden, "A secret about Ann Maple.")
    ticked, left = note(case, f"Seen with {ann.reference}."), note(case, "Ann Maple is his sister.")
    assert search(unit.analyst, f'"with {ann.reference}"').hits
    mentions, send = erasing()
    assert [each.excerpt[1] for each in mentions] == [ann.reference, "Ann Maple", "Ann Maple", "Maple"]
    keys = [mentions[0].key, mentions[2].key]
    assert "leave" in send(redact=keys).context["form"].errors

    receipt = send(redact=keys, leave="on").context
    assert [type(each).objects.get(pk=each.pk).text for each in (dissent, ticked, left)] == [
        "[erased] needs the place more. He lives on Maple Road.",
        "Seen with [erased].",
        "Ann Maple is his sister.",
    ]
    counts = [receipt[name] for name in ("redacted", "full_names_left", "single_words_left", "out_of_sight")]
    assert (counts, list(receipt["left_on"])) == ([2, 1, 1, 1], [case])
    assert receipt["entry"].details["left_on"] == [case.pk, hidden.pk]
    assert not search(unit.analyst, f'"with {ann.reference}"').hits
    assert verify().fault is None


def test_nothing_is_erased_if_a_mention_arrived_after_the_page_loaded(case, ann, dissent, erasing):
    _, send = erasing()
    note(case, "Ann Maple called.")
    assert send(leave="on").context["form"].errors
    assert Case.objects.filter(pk=ann.pk).exists()


def test_every_free_text_is_searched_and_redacted_and_a_restore_can_repeat_it(unit, case, ann):
    made = fill(case, unit.open_case(subject=case.subject), "Ann Maple")
    found = redaction.survey(unit.supervisor, ann)
    places = {(each.place.table, each.place.field) for each in found.visible}
    prose = {
        (model._meta.label, field.name)
        for model, row in made.items()
        for field in model._meta.concrete_fields
        if isinstance(field, models.TextField) and field.max_length and "Maple" in getattr(row, field.name)
    }
    assert len(prose) > 15
    assert prose | {("intake.HeldReport", "cells"), ("people.KeyDate", "text")} <= places

    chosen = [each for each in found.visible if not redaction.why_fixed(each.place)]
    erase(unit.supervisor, [ann], Ground.ORDER, found, chosen)
    assert not [each for each in chosen if "Maple" in redaction._read(each.place)]
    Note.objects.update(text=made[Note].text)
    for _ in range(2):
        redaction.redact_again(
            Entry.objects.filter(action=redaction.REDACT_ACTION).values_list("details", flat=True)
        )
        assert Note.objects.get().text == made[Note].text.replace("Ann Maple", "[erased]")


def test_a_saved_mapping_is_searched_but_not_broken_by_redaction(unit, ann):
    SavedMapping.objects.create(
        team=unit.team, kind="reports", name="Log", text='[words.signal]\nMaple = "-"'
    )
    (mention,) = redaction.survey(unit.supervisor, ann).visible
    assert (mention.place.table, bool(redaction.why_fixed(mention.place))) == ("imports.SavedMapping", True)


def test_text_at_any_depth_of_json_is_found_and_redacted(unit, case, ann):
    edit = Edit.objects.create(
        case=case, author=unit.analyst, before={"notes": [{"n": 1, "text": "Ann Maple came."}]}
    )
    found = redaction.survey(unit.supervisor, ann)
    erase(unit.supervisor, [ann], Ground.ORDER, found, found.visible)
    assert Edit.objects.get(pk=edit.pk).before == {"notes": [{"n": 1, "text": "[erased] came."}]}
    assert verify().fault is None


def test_a_former_name_finds_the_person_and_their_mentions(unit, ann, dissent):
    edit_case(unit.supervisor, ann, ann.edits, name="Beth Birch")
    assert [each.pk for each in find("maple")] == [ann.subject_id]
    assert records(unit, find("maple")[0].cases[0].subject)["mentions"][0]["text"] == COMPARISON


def test_someone_only_mentioned_is_found(unit, case, dissent, client_for):
    page = client_for(unit.auditor).post("/oversight/people/", {"name": "ann maple"})
    assert [row["case"] for row in page.context["mentions"]] == [case]
    assert Entry.objects.latest("number").case_ids == [case.pk]


def test_a_victim_s_export_has_their_key_dates_log_entries_and_mentions(unit, case):
    on_the_case = {"case": case, "author": unit.analyst}
    victim, other = (
        Party.objects.create(kind="victim", name=name, **on_the_case) for name in ("Vi Tim", "Al Else")
    )
    for party in (victim, other):
        KeyDate.objects.create(
            kind="hearing", date=days_ago(-9), text=f"Day {party.pk}", party=party, **on_the_case
        )
    entry, _ = (record(unit.analyst, "party.add", case, party=party) for party in (victim, other))
    note(case, "Vi Tim has moved.")
    held = records(unit, victim)
    assert [row["text"] for row in held["people.keydate"]] == [f"Day {victim.pk}"]
    assert [row["number"] for row in held["auditlog.entry"]] == [entry.number]
    assert [row["text"] for row in held["mentions"]] == ["Vi Tim has moved."]
