"""The templates on fictional, model-written cases, and on the situations that must never reassure."""

import json
from datetime import date, timedelta
from math import prod
from pathlib import Path

import polars as pl
import pytest

import casebayes
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.model import load_model, template_names
from tests.model.random_histories import changes_from_one_more_report
from tests.tiny import day, reports

HERE = Path(__file__).parent
PERSONAL = ["targeted-violence", "stalking"]
SOUND = {"grade": "1A"}
every_template = pytest.mark.parametrize("model", template_names())
personal_templates = pytest.mark.parametrize("model", PERSONAL)


def result(model, *rows, as_of=30):
    return casebayes.assess(reports((0, "opened", ""), *rows), model, as_of=day(as_of))["c"]


def blank(model):
    return result(model, as_of=0).risk


def story(name, model, on):
    """The result with just what was known on the day."""
    return casebayes.assess(HERE / "stories" / f"{name}.csv", model, as_of=on, known_at=on)[name]


def worrying(model):
    sign = "seen_at_venue" if model == "vehicle-attack" else "target_researched"
    return [(offset, signal, "yes", SOUND) for offset in (8, 15, 22, 29) for signal in (sign, "threat_made")]


@every_template
@pytest.mark.parametrize("days", [70, 365, 730])
def test_custody_keeps_the_figure_and_a_release_brings_it_back(model, days):
    before, end = result(model, *worrying(model)).risk, 30 + days
    watches = [
        (offset, f"watch:{name}", "start", SOUND)
        for name, signal in load_model(model).signals.items()
        for offset in range(30, end, 60)
        if signal.kind in ("binary", "count")
    ]
    rows = [*worrying(model), *watches, (30, "circumstance:custody", "start", SOUND)]
    held = result(model, *rows, as_of=end)
    due = result(model, *rows, (end + 2, "circumstance:custody", "stop"), as_of=end)
    assert held.risk_at_large >= 0.7 * before
    assert held.risk < 0.1 * before
    assert due.risk >= 0.95 * held.risk_at_large


@personal_templates
@pytest.mark.parametrize("breach", [("order_breached", "yes"), ("limits_respected", "no")])
def test_a_month_of_breaches_gives_four_times_a_blank_case(model, breach):
    found = result(model, *((offset, *breach, SOUND) for offset in (0, 7, 14, 21)))
    assert found.risk >= 4 * blank(model)
    assert found.red_flags


@personal_templates
@pytest.mark.parametrize("as_of", [28, 30, 34, 42])  # a week that has only begun expects fewer
def test_more_messages_give_a_higher_figure(model, as_of):
    risks = {
        n: result(model, (28, "hostile_messages", n, SOUND), as_of=as_of).risk for n in (0, 1, 2, 3, 150, 200)
    }
    assert list(risks.values()) == pytest.approx(sorted(risks.values()))
    assert risks[150] >= 1.5 * risks[2]
    assert risks[200] >= 1.2 * risks[3]


@personal_templates
def test_a_weak_report_of_more_messages_does_not_dilute_a_strong_one(model):
    strong = (28, "hostile_messages", 8, SOUND)
    assert (
        result(model, strong, (29, "hostile_messages", 40, {"grade": "3C"})).risk
        >= result(model, strong).risk
    )


@every_template
@pytest.mark.parametrize(
    ("name", "start"), [("weapon_access", 0), ("past_violence", -900), ("major_loss", 25), ("key_date", 37)]
)
def test_each_circumstance_raises_the_figure(model, name, start):
    for rows in ([], worrying(model)):
        raised = result(model, *rows, (start, f"circumstance:{name}", "start"))
        assert raised.risk > 1.1 * result(model, *rows).risk


@every_template
def test_overlapping_circumstances_are_capped(model):
    aggravating = {name: each for name, each in load_model(model).circumstances.items() if not each.restrains}
    assert prod(each.incidents for name, each in aggravating.items() if name != "key_date") < 10
    everything = result(model, *((0, f"circumstance:{name}", "start") for name in aggravating), as_of=0)
    assert everything.risk < 12 * blank(model)


@personal_templates
@pytest.mark.parametrize("dated", [19, 20])
def test_a_threat_recorded_after_an_override_is_not_hidden_by_it(model, dated):
    override = (20, "override", "settled")
    late = result(model, override, (dated, "threat_made", "yes", {**SOUND, "recorded": day(22)}))
    assert late.risk > 10 * result(model, override).risk
    assert {"red_flag", "overtaken_override"} <= {flag.kind for flag in late.flags}


def test_each_assault_raises_the_figure():
    assaults = [(offset, "assault", "yes", SOUND) for offset in (5, 15, 25)]
    risks = [result("stalking", *assaults[:count]).risk for count in range(4)]
    assert risks[0] < risks[1] < risks[2] < risks[3]


@pytest.mark.slow
@every_template
def test_one_more_adverse_report_never_lowers_the_figure_by_over_3_percent(model):
    changes = changes_from_one_more_report(load_model(model), histories=4000, seed=15)
    assert [change for change in changes if not change[0] >= 0.97] == []
    assert max(ratio for ratio, *_ in changes) > 3


@every_template
def test_grave_signs_are_red_flags_with_a_prompt(model):
    signals = load_model(model).signals
    grave = {"threat_made", "intent_disclosed", "farewell_message", "suicide_signs"}
    grave |= {"weapon_sought", "target_approached", "order_breached", "seen_at_venue"} & set(signals)
    assert all(signals[name].red_flag for name in grave)
    assert all(signal.prompt for signal in signals.values() if signal.red_flag)


@pytest.mark.parametrize("model", ["lone-actor", "vehicle-attack", "targeted-violence"])
def test_rows_that_were_valid_in_0_2_0_still_are(model):
    released, now = json.loads((HERE / "released_templates.json").read_text())[model], load_model(model)
    assert set(released["topics"]) <= set(Vocabulary.of(now).topics)
    assert set(released["options"]) <= set(casebayes.load_policy(model).options)
    for name, (label, kind, levels) in released["signals"].items():
        signal = now.signals[name]
        assert [signal.label, signal.kind, signal.levels] == [label, kind, levels]


@every_template
def test_a_policy_can_protect_the_person_at_risk(model):
    options = casebayes.load_policy(model, load_model(model)).options
    assert options["protective_measures"].incidents < options["safety_plan"].incidents < 1


@personal_templates
def test_the_dismissal_story_is_red_flagged_and_high_from_the_day_of_dismissal(model):
    for days in range(0, 40, 3):
        found = story("dismissed", model, date(2026, 11, 27) + timedelta(days))
        assert found.red_flags
        assert found.risk >= 5 * blank(model)


@personal_templates
def test_the_ex_partner_leaves_custody_as_he_entered_it(model):
    rows = pl.read_csv(HERE / "stories" / "ex-partner.csv")
    if model != "stalking":
        rows = rows.with_columns(pl.col("signal").replace("assault", "intimidation"))
    at_arrest, on_the_eve, at_release = (
        casebayes.assess(rows, model, as_of=on)["ex-partner"].ranking_risk
        for on in ("2026-10-08", "2026-12-17", "2026-12-18")
    )
    assert on_the_eve >= 0.9 * at_arrest
    # He comes out to no job and no home, and is using drugs.
    assert 0.9 < at_release / at_arrest < 1.5


@pytest.mark.parametrize(
    ("name", "model", "worst", "quiet"),
    [
        ("failed-viva", "targeted-violence", "2025-03-13", "2025-09-15"),
        ("brief-romance", "stalking", "2025-01-26", "2025-08-11"),
        ("malicious-tip", "targeted-violence", "2025-05-21", "2025-07-01"),
        ("outgrown", "vehicle-attack", "2024-09-24", "2025-04-14"),
    ],
)
def test_stories_that_end_quietly_do_not_stay_high(name, model, worst, quiet):
    high, low = story(name, model, worst), story(name, model, quiet)
    assert high.red_flags
    assert high.risk > 2 * blank(model)
    assert not low.red_flags
    assert max(low.risk, story(name, model, "2027-01-01").risk) < 0.5 * blank(model)
    assert ("weak_reports" in {flag.kind for flag in high.flags}) == (name == "malicious-tip")


def test_someone_who_assaults_again_and_again_stays_high_through_a_sentence():
    at_arrest, due_out = (story("revolving-door", "stalking", on) for on in ("2025-04-19", "2025-10-18"))
    assert due_out.release_date == date(2025, 10, 20)
    assert due_out.risk >= at_arrest.risk > 5 * blank("stalking")


def test_a_slow_path_to_preparation_rises_at_each_step():
    risks = [story("slow-burn", "lone-actor", on).risk for on in ("2025-02-11", "2025-08-04", "2025-09-30")]
    assert blank("lone-actor") < risks[0] < risks[1] < 0.05 < risks[2]
