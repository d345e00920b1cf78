"""Adding, previewing, correcting and withdrawing rows, and what-ifs."""

import random

import pytest

from casebayes.web.cases.models import Estimate, Report
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.reports import correct_report, withdraw_report
from tests.web.casework.casefile.pages import address, filled_in, report, text_of
from tests.web.factories import days_ago, template_model
from tests.web.panel.helpers import give_policy

SHARES = {"share-motivated": "70", "share-preparing": "30"}
ROWS = [
    ("add-report", {"grade": "1A", "origin": "patrol", "nature": "fact"}, "yes"),
    ("add-report", {"signal": "map_searches", "value": "7", "coverage": "0.5"}, "7"),
    ("add-report", {"signal": "hours_away", "value": "12.125"}, "12.125"),
    ("add-report", {"signal": "motivation", "value": "m4"}, "m4"),
    ("add-report", {"signal": "motivation", "value": "", "split": "m3=60% m4=40%"}, "m3=0.6 m4=0.4"),
    ("add-report", {"signal": "task:plan_route", "value": "no"}, "no"),
    ("watch", {"signal": "watch:venue_visit", "value": "start", "date": days_ago(40)}, "start"),
    ("incident", {"signal": "incident", "value": "failed_attack"}, "failed_attack"),
    ("judgement", {"signal": "judgement:preparing", "value": "3"}, "3"),
    ("override", {"signal": "override", **SHARES}, "motivated=0.7 preparing=0.3"),
    ("adjust", {"signal": "adjust:prior", **SHARES}, "motivated=0.7 preparing=0.3"),
    ("adjust", {"signal": "adjust:pace", "value": "2"}, "2"),
    ("adjust", {"signal": "innocent:vehicle_hired", "value": "0.3"}, "0.3"),
]


@pytest.mark.parametrize(("page", "answers", "value"), ROWS)
def test_each_sort_of_row_is_previewed_saved_and_corrected(unit, case, analyst, page, answers, value):
    unit.add_report(case, "vehicle_hired")
    before, answers = case.risk, report(note="Why.", **answers)
    supposed = analyst.post(address(page, case), answers | {"preview": ""}).context["supposed"]
    assert case.reports.count() == 2

    assert analyst.post(address(page, case), answers).status_code == 302
    case.refresh_from_db()
    row = case.reports.latest("pk")
    assert (row.signal, row.value) == (answers["signal"], value)
    assert supposed.then.risk == pytest.approx(case.risk, rel=1e-9)
    assert case.risk != before

    form = filled_in(analyst.get(address("correct", case, row.pk)), reason="Handling.", handling="P")
    assert analyst.post(address("correct", case, row.pk), form).status_code == 302
    kept = ("signal", "value", "date", "grade", "origin", "coverage", "nature", "note")
    correction = case.reports.exclude(corrects=None).get()
    assert [getattr(correction, name) for name in kept] == [getattr(row, name) for name in kept]
    assert correction.handling == "P"


def test_an_option_is_corrected_by_its_label(unit, case, analyst):
    options = give_policy(unit).definition.options
    url = address("correct", case, unit.add_report(case, "option", "since_dropped").pk)
    page = analyst.get(url)
    offered = dict(page.context["form"].fields["value"].choices)
    assert offered.keys() == {"since_dropped", *options}
    assert offered["since_dropped"] == "Since dropped"

    chosen = list(options)[-1]
    assert offered[chosen].lower() == options[chosen].label.lower()
    assert analyst.post(url, filled_in(page, value=chosen, reason="A slip.")).status_code == 302
    assert case.reports.latest("pk").value == chosen


def test_a_lookup_takes_an_answer_on_each_axis(unit, analyst):
    case = unit.open_case(model=template_model("lone-actor"))
    fields = text_of(analyst.get(address("value-fields", case), {"signal": "motivation"}))
    assert "Alienation" in fields
    assert "a5: Wants the present order overturned" in fields
    analyst.post(address("add-report", case), report(signal="motivation", value="a5", second="v4"))
    row = case.reports.latest("pk")
    form = filled_in(analyst.get(address("correct", case, row.pk)))
    assert (row.value, form["value"], form["second"]) == ("a5 v4", "a5", "v4")


def test_a_form_sent_twice_adds_once_unless_it_was_changed(case, analyst):
    url = address("add-report", case)
    form = report(csrfmiddlewaretoken="one page")
    for answers in (form, form, form | {"value": "no"}):
        assert analyst.post(url, answers).status_code == 302
    assert [row.value for row in case.reports.filter(signal="venue_visit").order_by("pk")] == ["yes", "no"]


@pytest.mark.parametrize(
    ("page", "answers", "message"),
    [
        ("add-report", {"date": days_ago(-1)}, "in the future"),
        ("add-report", {"signal": "closed"}, "valid choice"),
        ("add-report", {"signal": "map_searches", "value": "9" * 30}, "whole number"),
        ("add-report", {"signal": "hours_away", "value": "nan"}, "Enter a number"),
        ("add-report", {"signal": "motivation", "value": "", "split": "m3=0.5"}, "sum to 0.5"),
        ("add-report", {"signal": "motivation", "value": "m1", "split": "m3"}, "Either choose"),
        ("add-report", {"origin": "a\0"}, "Null characters"),
        ("judgement", {"signal": "judgement:preparing", "value": "0"}, "above 0"),
        ("override", {"signal": "override", "share-motivated": "70"}, "add up to 70"),
        ("adjust", {"signal": "adjust:pace", "value": "500"}, "0.01 to 100"),
    ],
)
def test_bad_answers_are_named_and_nothing_typed_is_lost(case, analyst, page, answers, message):
    answers = report(note="A long account.", **answers)
    said = text_of(analyst.post(address(page, case), answers))
    assert message in said
    assert "A long account." in said
    assert "It would be" not in text_of(analyst.post(address(page, case), answers | {"preview": ""}))
    assert case.reports.count() == 1


@pytest.mark.parametrize("page", ["override", "adjust", "judgement"])
def test_an_analysts_own_row_needs_a_reason(case, analyst, page):
    answers = next(answers for name, answers, _ in ROWS if name == page)
    assert "Give a reason" in text_of(analyst.post(address(page, case), report(**answers)))
    assert case.reports.count() == 1


def test_likely_duplicates_are_standing_nearby_and_alike(unit, case, analyst):
    twin = unit.add_report(case, date=days_ago(5), origin="patrol")
    unit.add_report(case, date=days_ago(40))
    unit.add_report(case, value="no")
    unit.add_report(unit.open_case())
    withdraw_report(unit.analyst, unit.add_report(case), "Mistake.")
    preview = analyst.post(address("add-report", case), report(preview=""))
    assert list(preview.context["duplicates"]) == [twin]


def test_withdrawing_ends_the_effect_and_keeps_the_history(unit, case, analyst):
    before, first = case.risk, unit.add_report(case, note="Seen at the gate.")
    second = correct_report(unit.analyst, first, "Graded late.", grade="1A")
    analyst.post(address("withdraw", case, second.pk), {"reason": "Another man."})
    case.refresh_from_db()
    assert case.risk == pytest.approx(before)
    history = text_of(analyst.get(address("report", case, first.pk)))
    assert history.index("Another man.") < history.index("Graded late.")
    again = text_of(analyst.post(address("withdraw", case, second.pk), {"reason": "My own words."}))
    assert "already been corrected or withdrawn" in again
    assert "My own words." in again


def test_a_rows_own_credibility_stays_until_it_is_regraded(unit, case, analyst):
    row = unit.add_report(case, credibility=0.33)
    for grade, credibility in (("", 0.33), ("1A", None)):
        url = address("correct", case, row.pk)
        analyst.post(url, filled_in(analyst.get(url), reason="Checked.", grade=grade))
        row = row.corrections.get()
        assert row.credibility == credibility


def test_another_cases_rows_are_not_found(unit, case, analyst):
    other = unit.add_report(unit.open_case())
    for page in ("report", "correct", "withdraw"):
        assert analyst.get(address(page, case, other.pk)).status_code == 404


@pytest.mark.parametrize("seed", range(3))
def test_a_what_if_saves_nothing_and_equals_making_the_changes(unit, case, analyst, seed):
    chance = random.Random(seed)
    signals = ["venue_visit", "vehicle_hired", "task:plan_route"]
    left_out, regraded, _ = (
        unit.add_report(case, signal, date=days_ago(chance.randrange(50)), credibility=chance.random())
        for signal in chance.sample(signals, 3)
    )
    pace, stored = chance.choice([0.5, 3]), (Report.objects.count(), Estimate.objects.count())
    asked = {f"without-{left_out.pk}": "on", f"grade-{regraded.pk}": "3D", "pace": pace}
    answer = analyst.post(address("what-if-answer", case), asked | report(signal="calls", value=9))
    assert (Report.objects.count(), Estimate.objects.count()) == stored

    withdraw_report(unit.analyst, left_out, "Left out.")
    correct_report(unit.analyst, regraded, "Regraded.", grade="3D", credibility=None)
    unit.add_report(case, "calls", 9, days_ago(2))
    unit.add_report(case, "adjust:pace", pace)
    assert answer.context["supposed"].then.risk == pytest.approx(assess_case(case).result.risk, rel=1e-9)


def test_a_what_if_names_what_it_cannot_read(unit, case, analyst):
    row, url = unit.add_report(case), address("what-if-answer", case)
    assert "0.01 to 100" in text_of(analyst.post(url, {"pace": "0"}))
    assert "9Z" in text_of(analyst.post(url, {f"grade-{row.pk}": "9Z"}))
