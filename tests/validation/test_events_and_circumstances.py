"""The studies, on a model with event signals, scales and circumstances."""

import math
import tomllib
from datetime import date

import polars as pl
import pytest

import casebayes
from casebayes.model import build_model
from tests import tiny

END = date(2026, 6, 28)
ASSAULTS = tiny.model(
    {"only": {"prior": 1.0}},
    {"assault": {"kind": "event", "incident": True, "given": {"default": 2.0}}},
    format=2,
    circumstances={"drinking": {"incidents": 3.0}},
)


@pytest.fixture(scope="module")
def lives(examples):
    """With every log complete: only then is the model the one that its simulated cases come from."""
    tables = tomllib.loads((examples / "lives.toml").read_text())
    tables["signals"]["unwanted_contact"] |= {"complete": True, "most_per_period": 6}
    return build_model(tables)


@pytest.fixture(scope="module")
def past(lives):
    rates = {"circumstance:custody": 0.02, "circumstance:hearing": 0.05}
    return casebayes.simulate(lives, 1500, 364, 1, END, rates=rates).reports


def test_an_incident_event_at_any_grade_is_an_outcome():
    rows = [(0, "opened", ""), (15, "assault", "no"), (35, "assault", "yes", {"credibility": 0.1})]
    found = casebayes.backtest(tiny.reports(*rows), ASSAULTS, horizon=10, every=10, as_of=tiny.day(50))
    assert found.to_polars()["incident_followed"].to_list() == [False, False, False, True, False]


def test_each_look_is_the_assessment_of_that_day_with_its_circumstances(lives, past):
    rows = past.filter(pl.col("case").is_in(past["case"].unique().sort().head(40).implode()))
    for (when,), own in casebayes.backtest(rows, lives, every=90, as_of=END).to_polars().group_by("date"):
        then = casebayes.assess(rows, lives, as_of=when, known_at=when)
        assert own["risk"].to_list() == pytest.approx([then[case].risk for case in own["case"]], rel=1e-9)


@pytest.mark.slow
def test_the_true_model_is_calibrated_and_beats_the_count(lives):
    found = casebayes.backtest(casebayes.simulate(lives, 3000, 364, 1, END).reports, lives, as_of=END)
    low, high = found.expected_over_observed_interval
    assert low < 1 < high
    assert found.count.verdict == "better"


@pytest.mark.slow
def test_stress_tampers_with_logs_but_never_with_incidents(lives):
    found = casebayes.stress(lives, cases=1500, levels=[0.75])
    assert found.intact.calibration == pytest.approx(1, abs=0.1)
    assert found.concealed[0].calibration < 0.9 < 1.03 < found.planted[0].calibration
    assert set(found.reliance) == set(lives.signals) - {"assault"}


def test_a_model_whose_only_incident_is_an_event_has_its_waits():
    new = casebayes.describe_model(ASSAULTS).implications.new_case
    expected = (1 - math.exp(-2 * 90 / 365.25), 1, 365.25 / 2, math.log(2) * 365.25 / 2)
    assert (new.risk, new.ever, new.mean_days, new.median_days) == pytest.approx(expected)


def test_a_description_and_a_card_cover_every_part(lives):
    found = casebayes.describe_model(lives)
    ratios = {one.signal: one.likelihood_ratio for one in found.implications.signals}
    assert ratios["order_breached"] == pytest.approx(5 / 0.05)
    for name, risk in found.implications.circumstances.items():
        rows = tiny.reports((0, "opened", ""), (0, f"circumstance:{name}", "start"))
        assert risk == pytest.approx(casebayes.assess(rows, lives, as_of=tiny.day(0))["c"].risk)
    assert "<svg" in found.to_html()
    checks = {check.name: check.verdict for check in casebayes.model_card(lives, cases=100).checks}
    assert (checks["Incident"], checks["Simulated cases"]) == ("passed", "measured")


def test_a_complete_log_is_not_compared_with_a_patchy_one(lives, past):
    patchy = lives.to_dict()
    del patchy["signals"]["order_breached"]["complete"]
    with pytest.raises(casebayes.InputError) as refusal:
        casebayes.compare(past, {"complete": lives, "patchy": build_model(patchy)}, as_given=True)
    assert [fault.where for fault in refusal.value.faults] == ["complete logs"]


def test_doubt_ranks_rates_and_multipliers_by_their_exact_effect():
    rows = tiny.reports((0, "opened", ""), (1, "circumstance:drinking", "start"))
    found = casebayes.doubt(casebayes.assess(rows, ASSAULTS, as_of=tiny.day(5)), "c")
    ranked = {one.key: one for one in found.by_risk}
    for key, other in [
        (("circumstances", "drinking", "incidents"), 2),
        (("signals", "assault", "given", "default"), 3),
    ]:
        end = ranked[key].low
        assert end.risk == pytest.approx(1 - math.exp(-end.value * other * 90 / 365.25))
    assert "multiplier of incidents" in found.to_html()
