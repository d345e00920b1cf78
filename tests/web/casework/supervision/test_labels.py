"""The unit's case types and tags."""

import io
import json
import zipfile

import polars as pl
import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Label
from casebayes.web.cases.services import labels as service
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.details import details_of
from casebayes.web.cases.services.frames import pseudonymised_frame, rows_frame
from casebayes.web.cases.services.labels import add_label, change_label
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.governance.oversight.person_export import export
from casebayes.web.governance.retention.redaction import survey, why_fixed
from casebayes.web.intake.imports.undo_cases import withdraw_cases
from tests.web.factories import bearer, days_ago
from tests.web.intake.imports.importer import Importer
from tests.web.strain.walking import own_forms


@pytest.fixture
def named(unit):
    lists = {Label.Kind.TYPE: ("Stalking", "Workplace"), Label.Kind.TAG: ("Court", "Média", "Partner-led")}
    return {name: add_label(unit.supervisor, kind, name) for kind, names in lists.items() for name in names}


def labels_of(case):
    details = details_of(Case.objects.get(pk=case.pk))
    return details["case_type"], details["tags"]


def test_supervisors_keep_the_lists_under_a_warning(unit, client_for):
    client, url = client_for(unit.supervisor), reverse("supervision:labels")
    assert "protected trait" in client.get(url).text
    client.post(url, {"name": " Média  interest ", "kind": "tag"})
    tag = Label.objects.get(name="Média interest")
    case = unit.open_case(tags=[tag])
    assert "on the list already" in client.post(url, {"name": "MEDIA interest", "kind": "tag"}).text
    assert "cannot hold ; or |" in client.post(url, {"name": "A; B", "kind": "tag"}).text.lower()
    client.post(reverse("supervision:rename-label", args=[tag.pk]), {"name": "Press"})
    client.post(reverse("supervision:retire-label", args=[tag.pk]))
    assert labels_of(case) == ("", "Press")
    assert "bring it back" in client.post(url, {"name": "press", "kind": "tag"}).text
    with pytest.raises(InputError, match="not a tag in use"):
        unit.open_case(tags=[tag])
    client.post(reverse("supervision:retire-label", args=[tag.pk]), {"restore": ""})
    unit.open_case(tags=[tag])
    assert client.get(url).context["lists"][1][3] == [(tag, 2)]
    assert client_for(unit.outsider).get(url).context["lists"][1][3] == [(tag, 0)]
    with pytest.raises(PermissionDenied):
        add_label(unit.analyst, Label.Kind.TAG, "Mine")


def test_a_list_has_a_limit(unit, named, monkeypatch):
    monkeypatch.setattr(service, "MOST_OF_A_KIND", 2)
    change_label(unit.supervisor, named["Stalking"], retired=True)
    add_label(unit.supervisor, Label.Kind.TYPE, "School")
    with pytest.raises(InputError, match="Retire one first"):
        add_label(unit.supervisor, Label.Kind.TYPE, "Other")
    with pytest.raises(InputError, match="Retire one first"):
        change_label(unit.supervisor, named["Stalking"], retired=False)


def test_they_are_set_on_opening_and_editing_and_a_retired_one_stays(unit, named, client_for):
    client = client_for(unit.analyst)
    new = {"name": "Ann Example", "lawful_basis": "Duty", "basis_fact": "A threat.", "reference": "L-1"}
    new |= {"model": unit.model.pk, "team": unit.team.pk, "owner": unit.analyst.pk, "opened_on": days_ago(3)}
    new |= {"case_type": named["Stalking"].pk, "tags": [named["Court"].pk, named["Média"].pk]}
    shown = client.post(reverse("caseload:open"), new, follow=True).text
    assert all(name in shown for name in ("Stalking", "Court", "Média"))
    case = Case.objects.get()
    for name in ("Stalking", "Court"):
        change_label(unit.supervisor, named[name], retired=True)
    url = reverse("casework:edit", args=[case.pk])
    form = next(each for each in own_forms(url, client.get(url)) if "seen" in each.values)
    assert client.post(url, form.values | {"tags": [named["Court"].pk, named["Partner-led"].pk]}).url
    assert labels_of(case) == ("Stalking", "Court; Partner-led")
    assert case.edit_history.get().before == {"tags": "Court; Média"}
    assert "Someone else changed this" in client.post(url, form.values | {"tags": []}).text
    case.refresh_from_db()
    with pytest.raises(InputError, match="not a case type in use"):
        edit_case(unit.analyst, case, case.edits, case_type=named["Média"])


def test_the_caseload_and_its_export_filter_by_them(unit, named, client_for):
    both = unit.open_case(case_type=named["Stalking"], tags=[named["Média"], named["Court"]])
    tagged, plain = unit.open_case(tags=[named["Court"]]), unit.open_case()
    client = client_for(unit.analyst)
    for query, expected in [
        ("", [both, tagged, plain]),
        (f"tag={named['Court'].pk}", [both, tagged]),
        (f"tag={named['Court'].pk}&case_type={named['Stalking'].pk}", [both]),
        (f"case_type={named['Workplace'].pk}", []),
    ]:
        listed = client.get(f"{reverse('caseload:list')}?{query}").context["rows"]
        assert {row.case for row, _ in listed} == set(expected)
        table = pl.read_csv(client.post(f"{reverse('caseload:export')}?{query}").getvalue()).fill_null("")
        assert set(table.select("case", "case_type", "tags").rows()) == {
            (case.reference, *labels_of(case)) for case in expected
        }


def test_an_import_asks_about_unknown_words_and_can_be_undone(unit, named, client_for, run_jobs):
    importer = Importer(client_for(unit.supervisor), run_jobs)
    rows = ["stalking,court; MEDIA; Court", "Work,Misc|Partner-led", ","]
    lines = [f"I-{n},Person {n},Duty,A threat,{unit.model},{row}" for n, row in enumerate(rows)]
    importer.send("\n".join(["Ref,Name,Basis,Fact,Model,Case type,Tags", *lines]), "cases")
    assert importer.asked() == ["Work", "Misc"]
    assert importer.answer(Work="workplace", Misc="-").state == "ready"
    sent = importer.press(confirm="")
    assert list(map(labels_of, Case.objects.order_by("reference"))) == [
        ("Stalking", "Court; Média"),
        ("Workplace", "Partner-led"),
        ("", ""),
    ]
    assert len(withdraw_cases(unit.supervisor, sent.batch_id, "The wrong file.")[0]) == 3


def test_a_merge_carries_them_and_its_undoing_takes_them_back(unit, named):
    kept = unit.open_case(tags=[named["Court"]])
    absorbed = unit.open_case(case_type=named["Workplace"], tags=[named["Court"], named["Média"]])
    change_label(unit.supervisor, named["Média"], retired=True)
    merge = merge_cases(unit.supervisor, kept, absorbed, "One person.")
    assert labels_of(kept) == ("Workplace", "Court; Média")
    merge_cases(
        unit.supervisor,
        typed := unit.open_case(case_type=named["Stalking"]),
        unit.open_case(case_type=named["Workplace"]),
        "One.",
    )
    assert labels_of(typed) == ("Stalking", "")
    undo_merge(unit.supervisor, merge, "Two people.")
    assert (labels_of(kept), labels_of(absorbed)) == (("", "Court"), ("Workplace", "Court; Média"))


def test_no_model_is_given_them(unit, named):
    case = unit.open_case()
    unit.add_report(case)

    def given_to_models():
        fresh = Case.objects.get(pk=case.pk)
        with CaptureQueriesContext(connection) as queries:
            rows, explanation = rows_frame(fresh).rows(), assess_case(fresh).explain().to_dict()
            studied = pseudonymised_frame(Case.objects.all()).rows()
        tables = (Label._meta.db_table, Case.tags.through._meta.db_table)
        assert not [query for query in queries if any(table in query["sql"] for table in tables)]
        return rows, explanation, studied, fresh.revision, fresh.risk

    before = given_to_models()
    edit_case(unit.analyst, case, case.edits, case_type=named["Stalking"], tags=[named["Court"]])
    assert labels_of(case) == ("Stalking", "Court")
    assert given_to_models() == before


def test_the_api_keeps_the_lists_and_labels_cases(unit, named):
    analyst, supervisor = bearer(unit.analyst), bearer(unit.supervisor)
    added = supervisor.post("/api/labels", {"kind": "tag", "name": "Bail"}).json()
    assert added in analyst.get("/api/labels").json()["items"]
    new = {
        "reference": "A-1",
        "name": "Ann",
        "model": "worked",
        "lawful_basis": "Duty",
        "basis_fact": "Said.",
    }
    unit.open_case()
    assert analyst.post("/api/cases", new | {"tags": ["Nonesuch"]}).status_code == 422
    case = analyst.post("/api/cases", new | {"case_type": "stalking", "tags": ["Court", "Bail"]}).json()
    assert (case["case_type"], case["tags"]) == ("Stalking", ["Bail", "Court"])
    for query in ({"tag": "bail"}, {"case_type": "Stalking"}):
        assert [each["id"] for each in analyst.get("/api/cases", query).json()["items"]] == [case["id"]]
    url = f"/api/cases/{case['id']}/labels"
    for _ in range(2):
        answer = analyst.post(url, {"add_tags": ["Média"], "remove_tags": ["Bail"]}).json()
        assert answer == {"case_type": "Stalking", "tags": ["Court", "Média"]}
    assert analyst.post(url, {"case_type": None}).json()["case_type"] is None
    assert supervisor.post(f"/api/labels/{added['id']}", {"retired": True}).json()["retired"]
    assert analyst.post(url, {"add_tags": ["Bail"]}).status_code == 422
    assert bearer(unit.outsider).post(url, {"case_type": "Stalking"}).status_code == 404


def test_a_persons_export_names_them_and_erasure_finds_a_name_in_one(unit, named):
    case = unit.open_case(name="Ann Quillfeather", case_type=named["Stalking"], tags=[named["Court"]])
    records = json.loads(zipfile.ZipFile(io.BytesIO(export(unit.auditor, case.subject))).read("records.json"))
    assert records["cases.case"][0]["case_type"] == "Stalking"
    assert records["cases.case_tags"][0]["label"] == "Court"
    add_label(unit.supervisor, Label.Kind.TAG, "Linked to Ann Quillfeather")
    (mention,) = survey(unit.supervisor, case).visible
    assert "Rename" in why_fixed(mention.place)
