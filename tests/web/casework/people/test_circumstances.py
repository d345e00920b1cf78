"""Circumstances, events and the key dates that stand for plans, from the form to the export."""

from io import BytesIO

import polars as pl
import pytest
from django.urls import reverse

import casebayes
from casebayes.errors import InputError
from casebayes.reporting.quantities import day, out_of
from casebayes.web.cases.attention import reasons_of
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.reports import add_rows, correct_report, withdraw_report
from casebayes.web.casework.people import key_dates
from casebayes.web.casework.people.at_risk import dates_to_come
from casebayes.web.casework.people.circumstances import record_circumstance
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from tests.web.casework.casefile.pages import address, filled_in, text_of
from tests.web.factories import bearer, days_ago

CUSTODY = "circumstance:custody"


def hold(unit, case, ago=20, **dates):
    dates = {"check_on": days_ago(-7)} | dates
    return record_circumstance(unit.analyst, case, signal=CUSTODY, value="start", date=days_ago(ago), **dates)


def plans(case):
    ahead = case.reports.filter(withdrawn=None, date__gt=days_ago(0))
    return sorted(ahead.values_list("signal", "value", "date"))


def dates(case):
    return [(each.key_date.kind, each.date) for each in dates_to_come(case)]


def kinds(unit, case):
    return [each.kind for each in reasons_of(unit.analyst, case)]


def test_custody_needs_a_check_date_and_shows_both_figures(unit, stalker, analyst):
    unit.add_report(stalker, "threat_made", date=days_ago(25), grade="1A")
    url = reverse("people:circumstance", args=[stalker.pk])
    form = {
        "signal": CUSTODY,
        "value": "start",
        "date": days_ago(20),
        "handling": "C",
        "release_on": days_ago(-30),
    }
    assert analyst.post(url, form).context["form"].errors.keys() == {"check_on"}
    previewed = analyst.post(url, form | {"preview": ""}).context["supposed"].then
    assert analyst.post(url, form | {"check_on": days_ago(-7)}).status_code == 302

    estimate = current_estimate(stalker)
    assert (estimate.risk, estimate.release_date) == (pytest.approx(previewed.risk), days_ago(-30))
    assert dates(stalker) == [("check", days_ago(-7)), ("release", days_ago(-30))]
    said = text_of(analyst.get(address("case", stalker)))
    assert all(
        part in said for part in (out_of(estimate.risk), out_of(estimate.risk_at_large), day(days_ago(-30)))
    )


def test_a_restraint_is_asked_about_on_its_check_date_and_ends_on_its_release(unit, stalker, travel):
    hold(unit, stalker, release_on=days_ago(-30))
    assert "restraint_unchecked" not in kinds(unit, stalker)
    travel(7)
    assert "restraint_unchecked" in kinds(unit, stalker)
    hold(unit, stalker, ago=0, check_on=days_ago(-40))
    assert "restraint_unchecked" not in kinds(unit, stalker)
    assert current_estimate(stalker).release_date == days_ago(-23)
    travel(31)
    assert (current_estimate(stalker).risk_at_large, dates(stalker)) == (None, [])


def test_a_restraint_that_came_as_a_row_is_owed_a_check(unit, stalker):
    unit.add_report(stalker, CUSTODY, "start")
    assert "restraint_unchecked" in kinds(unit, stalker)


def test_an_early_release_clears_the_dates_and_an_earlier_spell_does_not(unit, stalker):
    hold(unit, stalker, release_on=days_ago(-30))
    hold(unit, stalker, ago=50, release_on=days_ago(40), check_on=None)
    assert len(dates(stalker)) == 2
    record_circumstance(unit.analyst, stalker, signal=CUSTODY, value="stop", date=days_ago(1))
    assert (dates(stalker), plans(stalker), current_estimate(stalker).risk_at_large) == ([], [], None)


def test_a_key_date_and_its_plan_move_as_one_from_either_side(unit, stalker):
    user, blank = unit.analyst, stalker.risk
    hearing = key_dates.add_key_date(user, stalker, "hearing", days_ago(-5), "Family court")
    assert current_estimate(stalker).risk > blank
    key_dates.move_key_date(user, hearing, days_ago(-9))
    assert plans(stalker) == [("circumstance:key_date", "start", days_ago(-9))]
    with pytest.raises(InputError, match="already been moved"):
        key_dates.move_key_date(user, hearing, days_ago(-10))

    row = correct_report(user, stalker.reports.latest("pk"), "Adjourned.", date=days_ago(-12))
    assert (dates(stalker), len(plans(stalker))) == ([("hearing", days_ago(-12))], 1)
    withdraw_report(user, row, "Dropped.")
    assert (dates(stalker), plans(stalker), current_estimate(stalker).risk) == ([], [], blank)


def test_two_dates_on_one_day_share_a_plan_until_both_are_cancelled(unit, stalker):
    both = [key_dates.add_key_date(unit.analyst, stalker, k, days_ago(-5), k) for k in ("hearing", "event")]
    for each in both:
        assert len(plans(stalker)) == 1
        key_dates.cancel_key_date(unit.analyst, each)
    assert plans(stalker) == []


def test_a_merged_release_can_be_moved_and_goes_with_an_undoing(unit, stalker):
    twin = unit.open_case(model=stalker.model)
    hold(unit, twin, release_on=days_ago(-30))
    merge = merge_cases(unit.supervisor, stalker, twin, "One person")
    assert dates(stalker) == dates(twin)
    undo_merge(unit.supervisor, merge, "Two people")
    assert (dates(stalker), plans(stalker)) == ([], [])
    merge_cases(unit.supervisor, stalker, twin, "One person")
    key_dates.move_key_date(unit.analyst, dates_to_come(stalker)[-1].key_date, days_ago(-3))
    assert plans(stalker) == [(CUSTODY, "stop", days_ago(-3))]


@pytest.mark.parametrize(("signal", "value"), [("threat_made", "yes"), (CUSTODY, "start")])
def test_only_a_plan_may_be_dated_ahead(unit, stalker, signal, value):
    with pytest.raises(InputError, match="in the future"):
        unit.add_report(stalker, signal, value, days_ago(-3))


def test_an_export_replays_to_the_same_figures_here_and_in_the_library(unit, stalker):
    api, url = bearer(unit.analyst), reverse("api:add-circumstance", args=[stalker.pk])
    unit.add_report(stalker, "assault", "2", days_ago(30))
    held = {"name": "custody", "value": "start", "date": days_ago(20), "release_on": days_ago(-30)}
    assert api.post(url, held).status_code == 422
    assert api.post(url, held | {"check_on": days_ago(-7)}).status_code == 201
    key_dates.add_key_date(unit.analyst, stalker, "hearing", days_ago(-35), "Family court")
    stored = current_estimate(stalker)

    exported = api.get(reverse("api:export-reports"), {"model": "stalking"}).getvalue()
    rows = pl.read_csv(BytesIO(exported), infer_schema=False)
    replayed = casebayes.assess(rows, "stalking", as_of=days_ago(0))[stalker.reference]
    other = unit.open_case(model=stalker.model)
    undated = (
        rows.filter(pl.col("signal") != "opened").drop("recorded").with_columns(case=pl.lit(other.reference))
    )
    add_rows(unit.analyst, undated, keep_recorded=True)
    for again in (replayed, current_estimate(other)):
        assert (again.risk, again.risk_at_large) == pytest.approx((stored.risk, stored.risk_at_large))
    assert [each.date for each in dates_to_come(other)] == [days_ago(-30), days_ago(-35)]


def test_an_event_is_counted_corrected_and_recorded_as_an_incident(stalker, analyst):
    analyst.post(
        address("incident", stalker),
        {"signal": "incident", "value": "assault", "date": days_ago(2), "handling": "C"},
    )
    row = stalker.reports.latest("pk")
    assert (row.signal, row.value, row.credibility) == ("assault", "yes", 1)
    url = address("correct", stalker, row.pk)
    assert filled_in(analyst.get(url))["value"] == 1
    analyst.post(url, filled_in(analyst.get(url), value=3, reason="Three times."))
    assert stalker.reports.latest("pk").value == "3"


def test_a_what_if_takes_a_circumstance_to_come(stalker, analyst):
    asked = {"signal": "circumstance:key_date", "value": "start", "date": days_ago(-5)}
    supposed = analyst.post(address("what-if-answer", stalker), asked).context["supposed"]
    assert supposed.then.risk > supposed.now.risk


def test_a_signals_prompt_is_shown_on_the_form_and_on_the_case(unit, stalker, analyst):
    prompt = stalker.estimate.version.definition.signals["suicide_signs"].prompt
    assert prompt in text_of(analyst.get(address("value-fields", stalker), {"signal": "suicide_signs"}))
    unit.add_report(stalker, "suicide_signs")
    assert prompt in text_of(analyst.get(address("case", stalker)))


def test_rewording_an_override_does_not_confirm_it(unit, case, analyst):
    calm = next(iter(case.estimate.version.definition.states))
    override = unit.add_report(case, "override", calm, days_ago(0), note="Clam now.")
    unit.add_report(case, "vehicle_hired", grade="1A")
    overtaken = case.risk
    url = address("correct", case, override.pk)
    for words in ("Calm now", "Calm now."):
        assert analyst.post(url, filled_in(analyst.get(url), note=words, reason="A slip.")).status_code == 302
    assert current_estimate(case).risk == overtaken
    assert analyst.get(address("case", case)).context["result"].override_overtaken
    versions = analyst.get(address("report", case, override.pk)).context["versions"]
    assert [each.note for each in versions] == ["Calm now.", "Calm now", "Clam now."]

    unit.add_report(case, "override", calm, days_ago(0), note="Read it all. Still calm.")
    assert case.risk < overtaken
