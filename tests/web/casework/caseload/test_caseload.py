import io
import re
import shlex
import zipfile

import polars as pl
import pytest
from django.urls import reverse

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.lifecycle import close_case
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.caseload import views
from casebayes.web.casework.caseload.sparklines import sparkline
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.jobs.models import JobFile
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from casebayes.web.intake.referrals.priors import set_prior
from tests.web.factories import days_ago, template_model


def listed(client, **query):
    return [row.case for row, _ in client.get(reverse("caseload:list"), query).context["rows"]]


def test_search_filter_and_sort(unit, client_for):
    zoe = unit.open_case(reference="A-1", area="Docks", review_on=days_ago(1))
    bob = unit.open_case(name="Bob Fictive", aliases=["The Colonel"], owner=unit.supervisor)
    gone = unit.open_case(name="Cy Fictive")
    unit.open_case(name="Di Fictive", owner=unit.supervisor, restricted=True)
    close_case(unit.supervisor, gone, "Settled.", proposed_by=unit.analyst)
    for day in (1, 2, 3):
        unit.add_report(bob, date=days_ago(day))
    client = client_for(unit.analyst)
    assert listed(client, sort="-risk") == listed(client, sort="name") == [bob, zoe]
    for query in (
        {"q": "exampleton, ZOE"},
        {"q": "a-1"},
        {"area": "docks"},
        {"show": "review_overdue"},
        {"show": "weak"},
    ):
        assert listed(client, **query) == [zoe]
    for query in ({"q": "colonel"}, {"q": "Bobb Fictiv"}, {"owner": unit.supervisor.pk}):
        assert listed(client, **query) == [bob]
    assert listed(client, q="fictive", status="all", sort="name") == [bob, gone]
    assert "1 closed case" in client.get(reverse("caseload:list"), {"q": "fictive"}).text
    assert Entry.objects.latest("number").action == "case.search"
    for query in ({"q": "Di Fictive"}, {"q": "\0"}, {"owner": "x"}, {"q": ","}, {"model": 10**30}):
        assert listed(client, **query) == []


def test_weak_evidence_is_marked_and_figures_move_with_time(unit, case, client_for, travel):
    for day in (1, 2, 3):
        unit.add_report(case, date=days_ago(day))
    fresh = client_for(unit.analyst).get(reverse("caseload:list"))
    assert 'class="sparkline"' in fresh.text
    travel(200)
    later = client_for(unit.analyst).get(reverse("caseload:list"))
    assert 'tag-amber">Stale evidence' in later.text
    assert 'class="sparkline weak"' in later.text
    assert later.context["rows"][0][0].result.risk < case.risk


def test_a_small_wobble_is_drawn_small():
    def heights(*risks):
        return [
            float(y)
            for y in re.findall(r",([\d.]+)", re.search('points="(.*?)"', sparkline(risks, weak=False))[1])
        ]

    assert heights(None, 0.001, 0.1) == [23, 3]
    assert heights(0.01, 0.0101) == [13, 13]


def test_figures_equal_the_command_line_on_the_export(unit, client_for, run, tmp_path, monkeypatch):
    set_prior(unit.supervisor, "Court", unit.model, "motivated=0.7 preparing=0.3", "Audit")
    one, two = unit.open_case(reference="007", route="Court"), unit.open_case(reference="=1+1")
    closed, other = unit.open_case(), unit.open_case(model=template_model("lone-actor"))
    unit.open_case(owner=unit.supervisor, restricted=True)
    for case in (one, two, closed):
        unit.add_report(case, date=days_ago(20), grade="2C", origin="+44 tip")
        withdraw_report(unit.analyst, unit.add_report(case, "calls", 9, days_ago(15)), "Wrong person.")
    unit.add_report(two, "override", "motivated=0.5 preparing=0.5", note="Interview.")
    signals = live_version(other.model).definition.signals
    unit.add_report(other, next(name for name, signal in signals.items() if signal.kind == "binary"))
    close_case(unit.supervisor, closed, "Settled.", days_ago(10), proposed_by=unit.analyst)

    response = client_for(unit.analyst).post(f"{reverse('caseload:export')}?status=all", {"format": "zip"})
    zipfile.ZipFile(io.BytesIO(response.getvalue())).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    commands = [
        shlex.split(line)[1:]
        for line in re.findall("casebayes assess.*", (tmp_path / "README.txt").read_text())
    ]
    assert len(commands) == 2
    exported = pl.concat(pl.read_csv(each[1], infer_schema=False) for each in commands)
    assert exported.filter(signal="override").select("handling", "nature", "note").rows() == [
        ("C", None, "Interview.")
    ]

    def replay(*options):
        return {
            c["case"]: c for each in commands for c in run(*each, *options, "--format", "json").json["cases"]
        }

    figures = pl.read_csv("figures.csv", schema_overrides={"case": pl.String})
    assert len(figures) == len(replay()) == 4
    for row in figures.iter_rows(named=True):
        dates = ("--as-of", row["as_of"], "--known-at", row["known_at"]) if row["closed"] else ()
        stored = Case.objects.get(reference=row["case"].removeprefix("'"))
        result = replay(*dates)[stored.reference]
        assert row["risk"] == stored.risk == pytest.approx(result["risk"], rel=1e-12)
        assert {name: row[f"state:{name}"] for name in result["states"]} == pytest.approx(
            result["states"], rel=1e-12
        )


def test_a_large_export_is_a_job_that_erasure_removes(unit, case, client_for, run_jobs, monkeypatch):
    monkeypatch.setattr(views, "EXPORTED_WHILE_WAITING", 0)
    client_for(unit.analyst).post(reverse("caseload:export"), {"format": "xlsx"})
    run_jobs()
    assert pl.read_excel(bytes(JobFile.objects.get().data))["name"].to_list() == ["Zoë Exampleton"]
    delete_cases(unit.supervisor, [case], Ground.REQUEST)
    assert not JobFile.objects.exists()


@pytest.fixture
def opening(unit):
    return {
        "name": "Zoe Exampelton",
        "reference": "NEW-1",
        "lawful_basis": "Prevention of crime",
        "basis_fact": "Sent a threat.",
        "model": unit.model.pk,
        "team": unit.team.pk,
        "owner": unit.analyst.pk,
        "opened_on": days_ago(0),
    }


def test_no_case_opens_without_a_basis_and_its_fact(unit, client_for, opening):
    client = client_for(unit.analyst)
    response = client.post(reverse("caseload:open"), opening | {"lawful_basis": " ", "basis_fact": ""})
    assert set(response.context["form"].errors) == {"lawful_basis", "basis_fact"}
    assert not Case.objects.exists()


def test_an_earlier_case_is_pointed_out_first(unit, case, client_for, opening):
    close_case(unit.supervisor, case, "Settled.", proposed_by=unit.analyst)
    client, url = client_for(unit.analyst), reverse("caseload:open")
    asked = client.post(url, opening | {"same_as": "new"})
    assert case.reference in asked.text
    assert Case.objects.count() == 1
    client.post(url, opening | {"same_as": case.pk, "asked": asked.context["asked"]})
    assert Case.objects.get(reference="NEW-1").subject == case.subject


def test_a_hidden_case_is_not_pointed_out(unit, client_for, opening):
    hidden = unit.open_case(owner=unit.supervisor, restricted=True)
    assert (
        client_for(unit.analyst).post(reverse("caseload:open"), opening | {"same_as": hidden.pk}).status_code
        == 302
    )
    assert Case.objects.get(reference="NEW-1").subject != hidden.subject
