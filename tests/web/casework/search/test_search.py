import random
from pathlib import Path

import polars as pl
import pytest
from django.db import connection

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.attachments.tasks import read_attachments
from casebayes.web.casework.search import indexing
from casebayes.web.casework.search import query as finding
from casebayes.web.casework.search.query import search
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.oversight import person_search
from casebayes.web.governance.retention.erasure import Ground, erase
from tests.web.factories import bearer, days_ago


def found(user, query):
    results = search(user, query)
    assert results.page.paginator.count == len(results.hits)
    return [hit.case for hit in results.hits]


def note(case, text):
    case.notes.create(author=case.owner, text=text)


def test_every_sort_of_text_is_found_as_soon_as_it_is_written(unit, case):
    by, report = {"author": unit.analyst}, unit.add_report(case)
    for word, kind, write in [
        ("alpha", "Report", lambda: unit.add_report(case, note="An alpha.")),
        ("bravo", "Note", lambda: note(case, "Bravo!")),
        ("charlie", "Decision", lambda: case.decisions.create(summary="Act", reason="Charlie said so", **by)),
        ("delta", "Plan", lambda: case.plans.create(text="delta", review_on=days_ago(0), **by)),
        ("echo", "Also known as", lambda: edit_case(unit.analyst, case, 0, aliases=["Écho"])),
        ("foxtrot", "Name", lambda: edit_case(unit.analyst, case, 1, name="Fay Foxtrot")),
        ("india", "Origin", lambda: unit.add_report(case, origin="india-desk email")),
        ("golf", "File", lambda: attach(unit.analyst, report, "golf_club.pdf", b"%PDF unread")),
        ("hotel", "File", lambda: attach(unit.analyst, report, "a.TXT", "At the hôtel".encode("utf-16"))),
    ]:
        assert found(unit.analyst, word) == []
        write()
        read_attachments()
        assert [each.kind for each in search(unit.analyst, word).hits[0].excerpts] == [kind]
    assert found(unit.analyst, "unread") == []


def test_queries_as_people_type_them(unit, case):
    note(case, "Łukasz THREATENED O’Neil in the Straße by the red van, ref AB-12. 他威胁了邻居. Привет")
    hits = [
        "lukasz",
        "threat",
        "o'neil",
        "strasse",
        '"red van"',
        "“red van",
        "van red",
        "ab-12",
        "威胁",
        "ПРИВЕТ",
    ]
    misses = [
        '"van red"',
        '"threaten"',
        "re",
        "red lorry",
        "12-ab",
        "胁威",
        "red OR lorry",
        "NEAR(a b)",
        "x':*",
    ]
    assert [query for query in hits + misses if found(unit.analyst, query)] == hits


@pytest.mark.parametrize("written", ["O'Connor", "O’Connor", "OʼConnor", "O´Connor", "OConnor"])
def test_an_apostrophe_makes_no_difference(unit, case, written):
    note(case, f"She'd seen Seán {written}'s car at St Mary’s.")
    for query in ["OConnor", "O'Connor", "o’connor", "o'conn", '"sean oconnor"', "\"Sean O'Connor's car\""]:
        ((excerpt,),) = [hit.excerpts for hit in search(unit.analyst, query).hits]
        assert written in "".join(piece for piece, matched in excerpt.pieces if matched), query
    assert [len(found(unit.analyst, query)) for query in ('"st marys"', "mary", "she'd", "shed")] == [
        1,
        1,
        1,
        0,
    ]


def test_former_names_are_found_once_each(unit, case):
    edit_case(unit.analyst, case, 0, name="Ann Maple", aliases=["Nan Maple", "Birdie"])
    edit_case(unit.analyst, case, 1, name="Ann Rowan", aliases=["Birdie"])

    def excerpts(word):
        return [(each.kind, each.text) for each in search(unit.analyst, word).hits[0].excerpts]

    assert excerpts("maple") == [("Former name", "Ann Maple"), ("Former name", "Nan Maple")]
    assert excerpts("birdie") == [("Also known as", "Birdie")]


def test_an_excerpt_shows_its_match_however_folding_stretches_the_text(unit, case):
    draw = random.Random(2)
    for number in range(10):
        before, after = (
            draw.choices(words, k=draw.randrange(900)) for words in (["ß…", "ﬃ", "a"], ["e\u0301", "b"])
        )
        note(case, " ".join([*before, f"Größe{number}", *after]))
        (excerpt,) = search(unit.analyst, f"grosse{number}").hits[0].excerpts
        assert [piece for piece, matched in excerpt.pieces if matched] == [f"Größe{number}"]


def test_search_agrees_with_reading_everything(unit, monkeypatch):
    monkeypatch.setattr(indexing, "_TERMS_A_ROW", 4)
    draw, words = random.Random(1), ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
    texts = {unit.open_case(): [" ".join(draw.choices(words, k=3)) for _ in range(2)] for _ in range(8)}
    for case, own in texts.items():
        for text in own:
            note(case, text)
    for _ in range(15):
        pair = " ".join(draw.sample(words, 2))
        together = [case for case in reversed(texts) if any(pair in text for text in texts[case])]
        anywhere = [
            case for case in reversed(texts) if set(pair.split()) <= set(" ".join(texts[case]).split())
        ]
        assert found(unit.analyst, f'"{pair}"') == together
        assert found(unit.analyst, pair) == together + [case for case in anywhere if case not in together]


@pytest.mark.parametrize("few", [0, 2000])
def test_hidden_cases_are_neither_found_nor_counted(unit, case, client_for, monkeypatch, few):
    monkeypatch.setattr(finding, "_FEW", few)
    hidden = unit.open_case(owner=unit.supervisor, restricted=True)
    for each in (case, hidden):
        note(each, "Drove a <b>green van.")
    assert found(unit.supervisor, "green") == [hidden, case]
    assert (found(unit.analyst, "green"), found(unit.outsider, "green")) == ([case], [])
    assert "&lt;b&gt;<mark>green</mark>" in client_for(unit.analyst).get("/search/?q=green").text
    assert Entry.objects.latest("pk").details == {"cases": [case.pk], "found": 1}
    answer = bearer(unit.analyst).get("/api/search?q=green").json()
    assert (answer["count"], answer["items"][0]["excerpts"][0]["text"]) == (1, "Drove a <b>green van.")


@pytest.mark.parametrize("query", ["", "***", "a\0", "a " * 13, "a" * 201])
def test_a_bad_query_is_explained(unit, client_for, query):
    assert client_for(unit.analyst).get("/search/", {"q": query}).context["form"].errors["q"]


def test_staged_rows_are_not_found_until_published(unit, case, monkeypatch):
    monkeypatch.setattr("casebayes.web.cases.services.batches._ROWS_AT_ONCE", 1)
    row = {
        "case": case.reference,
        "date": days_ago(1),
        "signal": "venue_visit",
        "value": "yes",
        "note": "Staged",
    }
    meanwhile = []

    def look(_):
        indexing.mark_stale(case.pk)
        meanwhile.append(found(unit.analyst, "staged"))

    import_rows(unit.analyst, check_rows(unit.analyst, pl.DataFrame([row] * 2)), progress=look)
    assert (meanwhile, found(unit.analyst, "staged")) == ([[], []], [case])


def test_a_note_written_during_indexing_is_not_missed(unit, case, monkeypatch):
    terms_of = indexing.terms_of
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "terms_of", lambda texts: note(case, "Latecomer") or terms_of(texts))
        indexing.catch_up(Case.objects.all())
    assert found(unit.analyst, "latecomer") == [case]


def test_a_backlog_is_owned_up_to(unit, case, monkeypatch):
    monkeypatch.setattr(finding, "_INDEXED_WHILE_WAITING", 1)
    unit.open_case()
    assert [search(unit.analyst, "zoe").unindexed for _ in range(2)] == [1, 0]


def index_bytes():
    if connection.vendor == "sqlite":
        file = Path(connection.settings_dict["NAME"])
        return b"".join(path.read_bytes() for path in file.parent.glob(f"{file.name}*"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT gin_clean_pending_list('search_index'); CHECKPOINT")
        cursor.execute("SELECT pg_read_binary_file(pg_relation_filepath('search_index'))")
        return bytes(cursor.fetchone()[0])


def test_erased_words_leave_the_bytes_of_the_index(transactional_db, unit, case):
    kept = unit.open_case()
    note(kept, "Still here")
    note(case, "QUILLFEATHER")  # Only the index holds it in small letters.
    assert found(unit.analyst, "quillfeather") == [case]
    assert b"uillfeather" in index_bytes()
    assert erase(unit.supervisor, [case], Ground.REQUEST)
    assert b"uillfeather" not in index_bytes()
    assert (found(unit.analyst, "quillfeather"), found(unit.analyst, "still")) == ([], [kept])


def test_an_auditor_finds_a_person_with_or_without_their_apostrophe(unit):
    subjects = {
        unit.open_case(name=f"Sean {name}").subject_id for name in ("O'Connor", "O’Connor", "OConnor")
    }
    for typed in ("oconnor", "sean o'connor", "O’Connor"):
        assert {each.pk for each in person_search.find(typed)} == subjects
