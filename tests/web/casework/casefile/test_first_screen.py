"""The first screen, the pages on which something is decided, and how they word a chance."""

import csv
import re
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from django.db.models import F
from django.urls import reverse

import casebayes
from casebayes.reporting.quantities import day
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.shadow import set_shadow_mode
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.people.parties import add_party
from tests.web.casework.casefile.pages import address, report, text_of
from tests.web.factories import days_ago, template_model

STORIES = Path(__file__).parents[3] / "model" / "stories"
CHANCE = re.compile(r"\d in (10[0,]*0)\b")


@pytest.fixture
def case(unit):
    case = unit.open_case(model=template_model("stalking"))
    unit.add_report(case, "threat_made", grade="1A", date=days_ago(9))
    unit.add_report(case, "order_breached", grade="1A")
    unit.add_report(case, "circumstance:weapon_access", "start")
    add_party(unit.analyst, case, "person", "Pat Example")
    add_key_date(unit.analyst, case, "hearing", days_ago(-40), "Family court")
    records.add_action(unit.analyst, case, "Fit an alarm", unit.analyst, days_ago(-20), "Northtown Housing")
    records.record_decision(unit.analyst, case, "Keep it open", "Threats.")
    return case


def test_people_and_facts_come_before_the_figure(case, analyst):
    analyst.post(address("summary", case), {"text": "He has followed her since July."})
    page = analyst.get(address("case", case))
    parts = dict(re.findall(r'data-part="([a-z-]+)"(.*?)</section>', page.text, re.DOTALL))
    expected = {
        "people": "Pat Example",
        "summary": "He has followed her since July.",
        "concern": "Not set",
        "red-flags": "2 not yet reviewed",
        "circumstances": "Has a weapon at hand",
        "dates": "Family court",
        "next": "Northtown Housing",
        "figure": "in 10,000",
    }
    assert list(parts) == list(expected)
    assert [name for name, words in expected.items() if words not in parts[name]] == []
    assert len(page.context["main_reasons"]) == 3


def test_red_flags_stay_in_sight_when_they_are_no_longer_recent(unit, case, analyst):
    for signal, value, ago in [
        ("assault", "yes", 300),
        ("home_entered", "yes", 200),
        ("home_entered", "yes", 90),
        ("threat_made", "yes", 80),
        ("weapon_sought", "no", 70),
        ("property_damaged", "yes", 60),
    ]:
        unit.add_report(case, signal, value, days_ago(ago))
    case.reports.filter(date__lt=days_ago(30)).update(recorded=F("date"))
    page = analyst.get(address("case", case))
    earlier = [(each.signal, each.date) for each in page.context["snapshot"].earlier_red_flags]
    assert earlier == [("home_entered", days_ago(90)), ("assault", days_ago(300))]
    assert "Assaulted" in re.search(r'data-part="red-flags"(.*?)</section>', page.text, re.DOTALL)[1]


def test_last_weeks_incident_is_a_recent_red_flag(unit, case, analyst):
    unit.add_report(case, "incident", "attempted_attack", days_ago(7))
    page = analyst.get(address("case", case))
    box = re.search(r'data-part="red-flags"(.*?)</section>', page.text, re.DOTALL)[1]
    assert day(days_ago(7)) in box
    assert "Earlier" not in box


@pytest.mark.parametrize(
    "route",
    [
        *(f"casework:{name}" for name in ("plan", "set-plan", "review", "decide")),
        *(f"supervision:{name}" for name in ("close", "escalate", "handover")),
    ],
)
def test_nothing_is_decided_without_the_people_at_risk_and_the_dates(case, analyst, route):
    card = re.search(
        r"data-at-risk(.*?)</section>", analyst.get(reverse(route, args=[case.pk])).text, re.DOTALL
    )[1]
    assert "Pat Example" in card
    assert "Family court" in card


@pytest.mark.parametrize("name", ["case", "figure", "what-if", "assumptions", "review", "timeline", "plan"])
def test_a_page_has_one_total_and_says_illustrative_once(unit, case, analyst, name):
    records.record_decision(unit.analyst, case, "Warn her", "The breach.")
    page = analyst.get(address(name, case))
    assert set(CHANCE.findall(page.text)) == {"10,000"}
    assert "1 / datum.value" not in page.text
    assert text_of(page).lower().count("illustrative") == 1


def test_shadow_mode_leaves_no_figure_on_a_case(unit, case, analyst):
    set_shadow_mode(unit.administrator, True)
    row = case.reports.get(signal="threat_made")
    pages = [analyst.get(address(name, case)) for name in ("case", "timeline", "plan", "review", "decide")]
    pages.append(analyst.get(address("withdraw", case, row.pk)))
    pages.append(analyst.post(address("add-report", case), report(signal="threat_made", preview="")))
    assert not any(CHANCE.search(page.text) or "%" in text_of(page) or "×" in page.text for page in pages)
    assert address("figure", case) not in pages[0].text
    for name in ("figure", "assumptions", "what-if", "override"):
        assert analyst.get(address(name, case)).status_code == 403


@pytest.mark.slow
@pytest.mark.parametrize(("story", "model"), [("ex-partner", "stalking"), ("dismissed", "targeted-violence")])
def test_a_story_entered_through_the_pages_gives_the_librarys_figure(unit, client_for, travel, story, model):
    as_of = date(2027, 1, 2)
    travel((as_of - days_ago(0)).days)
    rows = list(csv.DictReader((STORIES / f"{story}.csv").read_text().splitlines()))
    rows = [
        row
        for row in rows
        if row["signal"] != "closed" and (row["date"] <= str(as_of) or ":" in row["signal"])
    ]
    opened = next(row for row in rows if row["signal"] == "opened")
    rows = [row for row in rows if row["signal"] != "opened"]
    began = date.fromisoformat(opened["date"])
    case, analyst = (
        unit.open_case(model=template_model(model), opened_on=began, recorded=began),
        client_for(unit.analyst),
    )
    definition = case.estimate.version.definition
    for row in rows:
        route = {"circumstance": "people:circumstance", "watch": "casework:watch"}.get(
            row["signal"].partition(":")[0]
        )
        answers = row | {"handling": "C", "check_on": days_ago(-7)}
        if not route and definition.signals[row["signal"]].kind == "event" and not row["value"].isdigit():
            answers["value"] = 1
        sent = analyst.post(reverse(route or "casework:add-report", args=[case.pk]), answers)
        assert sent.status_code == 302, (row, sent.context["form"].errors)
    table = pl.DataFrame([opened, *rows]).select("case", "date", "signal", "value", "grade")
    (expected,) = casebayes.assess(table, model, as_of=as_of)
    assert current_estimate(case).risk == pytest.approx(expected.risk)
    assert analyst.get(address("case", case)).context["unreviewed"]
