from functools import partial

import polars as pl
import pytest
from django.urls import reverse

from casebayes import assess
from casebayes.errors import InputError
from casebayes.tables import Upload, table_bytes
from casebayes.web.cases.models import Batch, Case, Report
from casebayes.web.cases.services import batches, estimates
from casebayes.web.cases.services.activation import activate
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.estimates import current_estimate, out_of_date, refresh
from casebayes.web.cases.services.frames import report_id, rows_frame
from casebayes.web.cases.services.reports import Added, add_rows, correct_report, withdraw_report
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.catalogue.versions import add_version, install_templates, live_version, usable_models
from casebayes.web.panel.services.policies import live_policy
from tests.web.factories import WORKED_MODEL, at_once, days_ago, template_model


def visits(case, count, /, **columns):
    usual = {"case": case.reference.lower(), "date": days_ago(1), "signal": "Venue visit", "value": "Y"}
    return pl.DataFrame({"key": [f"k{number}" for number in range(count)]} | usual | columns)


def test_stored_figures_equal_the_library_s_on_the_export(unit, examples):
    rows = pl.read_csv(examples / "worked.csv", try_parse_dates=True).with_columns(note=pl.lit("Why"))
    for reference in rows["case"].unique():
        unit.open_case(reference=reference, opened_on=rows["date"].min())
    reports = rows.filter(~pl.col("signal").is_in(["opened", "closed"]), pl.col("date") <= days_ago(0))
    add_rows(unit.analyst, reports, keep_recorded=True)
    withdraw_report(unit.analyst, Report.objects.filter(signal="motivation").first(), "Wrong person")
    export = Upload("export.csv", table_bytes(rows_frame(Case.objects.all()), "csv"))
    expected = assess(export, examples / "worked.toml")
    assert len(expected) == Case.objects.count() > 5
    for case in Case.objects.all():
        stored, direct = case.estimate.as_result(case), expected[case.reference]
        assert case.risk == stored.risk == pytest.approx(direct.risk, rel=1e-12)
        assert (stored.flags, list(stored.states)) == (direct.flags, list(direct.states))


def test_every_faulty_row_is_named_by_its_own_line(unit, case):
    other_model = unit.open_case(model=template_model("lone-actor"))
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    faulty = {
        "case": {"case": hidden.reference},
        "signal": {"case": other_model.reference},
        "value": {"value": "perhaps"},
        "date": {"date": days_ago(-1)},
        "handling": {"handling": "X"},
        "origin": {"origin": "x" * 201},
        "note": {"signal": "override", "value": "motivated"},
    }
    parts = [
        visits(case, 1, line=9),
        *(visits(case, 1, line=10 + at, **row) for at, row in enumerate(faulty.values())),
    ]
    with pytest.raises(InputError) as refusal:
        add_rows(unit.analyst, pl.concat(parts, how="diagonal_relaxed"))
    assert [fault.where for fault in refusal.value.faults] == [
        f"row {10 + at}, {name}" for at, name in enumerate(faulty)
    ]
    assert case.reports.count() == 1


def test_rows_sent_at_once_and_again_are_stored_once(transactional_db, unit, case):
    outcomes = at_once(*[partial(add_rows, unit.analyst, visits(case, 5))] * 4)
    assert sorted(outcome.rows for outcome in outcomes) == [0, 0, 0, 5]
    assert unit.add_report(case, key="k0").signal == "venue_visit"
    assert case.reports.count() == 6
    assert current_estimate(case).risk == pytest.approx(assess_case(case).result.risk)


def test_a_correction_ends_the_effect_and_keeps_the_past(unit, case, travel):
    report = unit.add_report(case, grade="1a")
    risk_then = case.risk
    travel(1)
    correction = correct_report(unit.analyst, report, "Misheard", value="no")
    assert (correction.corrects, correction.grade, correction.value) == (report, "1A", "no")
    assert current_estimate(case).risk < risk_then
    assert assess_case(case, known_on=days_ago(1)).result.risk == pytest.approx(risk_then)
    now = assess_case(case)
    assert {report_id(now.frame, each.row): each for each in now.explain().reports}[
        correction.pk
    ].value == "no"
    with pytest.raises(InputError, match="already been"):
        withdraw_report(unit.supervisor, report, "Me too")
    with pytest.raises(TypeError):
        report.save()
    with pytest.raises(InputError, match="Nothing was known"):
        assess_case(case, known_on=days_ago(500))


def test_estimates_move_with_time_and_are_stored_only_when_they_do(unit, case, travel):
    unit.add_report(case)
    first = current_estimate(case)
    estimates.invalidate(Case.objects.all())
    assert current_estimate(case) == first
    travel(200)
    assert estimates.refresh_some(Case.objects.all()) == 0
    case.refresh_from_db()
    assert (case.estimate.as_of, case.risk < first.risk) == (days_ago(0), True)
    assert "stale_evidence" in case.flag_kinds


def test_an_estimate_overtaken_by_a_report_is_not_stored(unit, case, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        assessment = estimates.assess_rows(*arguments)
        unit.add_report(case)
        return assessment

    estimates.invalidate(Case.objects.all())
    monkeypatch.setattr(estimates, "assess_rows", overtaken)
    refresh(Case.objects.all())
    assert current_estimate(case).counted_reports == 1


def test_a_new_version_moves_today_s_figure_and_not_the_past(unit, case):
    unit.add_report(case)
    old, before = live_version(unit.model), assess_case(case, days_ago(5)).result.risk
    with pytest.raises(InputError, match="venue_visit"):
        activate(unit.modeller, add_version(None, "worked", WORKED_MODEL.replace("venue_visit", "visit")))
    new = add_version(None, "worked", WORKED_MODEL.replace("stay_days = 60", "stay_days = 30"))
    activate(unit.modeller, new)
    assert (current_estimate(case).version, live_version(unit.model, days_ago(1))) == (new, old)
    assert assess_case(case, days_ago(5)).result.risk == before


def test_templates_are_installed_once(db):
    install_templates()
    install_templates()
    assert {model.versions.count() for model in usable_models()} == {1}


def test_an_upgraded_unit_is_offered_new_templates_and_nothing_goes_live(unit, client_for):
    old = add_version(None, "targeted-violence", WORKED_MODEL)
    Activation.objects.create(version=old)
    case = unit.open_case(model=old.model)
    hearing = add_key_date(unit.analyst, case, "hearing", days_ago(-5), "Appeal")
    add_version(unit.modeller, "lone-actor", WORKED_MODEL)
    install_templates()
    install_templates()
    offered = {each.model.name: each for each in ModelVersion.objects.filter(author=None, activations=None)}
    assert offered.keys() == {"targeted-violence", "stalking", "vehicle-attack"}
    assert (set(usable_models()), live_version(old.model)) == ({old.model, unit.model}, old)
    today = client_for(unit.supervisor).get("/", follow=True).text
    assert all(reverse("workshop:version", args=[each.pk]) in today for each in offered.values())

    activate(unit.supervisor, offered["stalking"])
    assert live_policy(offered["stalking"].model)
    activate(unit.supervisor, offered["targeted-violence"])
    assert case.reports.get(signal="circumstance:key_date").date == hearing.date


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_AT_ONCE", 2)


def test_an_import_appears_all_at_once(unit, case, small_chunks):
    seen, checked = [], check_rows(unit.analyst, visits(case, 5).drop("key"))
    added = batches.import_rows(unit.analyst, checked, lambda _: seen.append(case.reports.count()))
    assert (added, seen, case.reports.count()) == (Added(5, 0), [1, 1, 1], 6)
    assert list(out_of_date(Case.objects.all())) == [case]


def test_an_import_that_fails_leaves_nothing(unit, case, small_chunks):
    def fail(fraction):
        if fraction:
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        batches.import_rows(unit.analyst, check_rows(unit.analyst, visits(case, 5)), progress=fail)
    assert (Report.with_staged.count(), Batch.objects.count()) == (1, 0)


def test_a_key_posted_during_an_import_is_kept_once(unit, case, small_chunks):
    checked = check_rows(unit.analyst, visits(case, 4))
    added = batches.import_rows(
        unit.analyst, checked, progress=lambda done: done and unit.add_report(case, key="k0")
    )
    assert added == Added(3, 1)
    assert sorted(case.reports.values_list("key", flat=True)) == ["", "k0", "k1", "k2", "k3"]
