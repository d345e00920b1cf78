"""Decisions under events, circumstances and plans, against a day-by-day reference and simulated paths."""

import tomllib
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.linalg import expm

import casebayes
from casebayes import InputError, advise, allocate, assess, build_policy, landscape
from casebayes.decision.plan import Allocation

AS_OF = date(2026, 6, 30)
HORIZON = 120
OPTIONS = {
    "wait": {},
    "support": {"cost": 0.3, "rates": {"fixated": {"escalating": 0.5, "settled": 2.0}}},
    "protect": {"cost": 3.0, "incidents": 0.4, "intrusion": {"default": 0.1, "settled": 2.0}},
}
ASK = {"ask": {"signal": "seen_nearby", "credibility": 0.9}}
POLICY = build_policy({"format": 1, "horizon_days": HORIZON, "options": OPTIONS, "enquiries": ASK})
# By case: its circumstance rows, and the days ahead on which each is in force in its forecast.
CASES = {
    "free": ([], {}),
    "armed": ([(-5, "weapon_at_hand", "start")], {"weapon_at_hand": range(999)}),
    "hearing": (
        [(-5, "hearing", "start"), (60, "hearing", "start")],
        {"hearing": [*range(16), *range(60, 81)]},
    ),
    "held": ([(-9, "custody", "start")], {"custody": range(999)}),
    "due out": ([(-9, "custody", "start"), (40, "custody", "stop")], {"custody": range(40)}),
    "hopeful plan": (
        [(-5, "weapon_at_hand", "start"), (9, "weapon_at_hand", "stop")],
        {"weapon_at_hand": range(999)},
    ),
    "in doubt": ([(-30, "custody", "start")], {}),
}


@pytest.fixture(scope="module")
def model(examples):
    return casebayes.build_model(tomllib.loads((examples / "lives.toml").read_text()))


@pytest.fixture(scope="module")
def reports():
    shared = [(-60, "opened", ""), (-20, "order_breached", ""), (-12, "unwanted_contact", "2")]
    rows = [(case, *row) for case in CASES for row in shared] + [("in doubt", -3, "assault", "")]
    for case, (own, _) in CASES.items():
        rows += [(case, day, f"circumstance:{name}", value) for day, name, value in own]
    rows = [(case, AS_OF + timedelta(day), *rest) for case, day, *rest in rows]
    return pl.DataFrame(rows, ["case", "date", "signal", "value"], orient="row")


@pytest.fixture(scope="module")
def assessed(model, reports):
    return assess(reports, model, as_of=AS_OF, horizon=HORIZON)


CELLS = ["settled", "fixated", "escalating", "escalating", "grave_attack"]


def rates(model, regime, names, option):
    """A day's moves between cells, and the rates of grave attacks and assaults from each."""
    effects = [model.circumstances[name] for name in names]
    pace = np.prod([each.pace for each in effects])
    incidents = np.prod([each.incidents for each in (*effects, option)])
    moves = np.zeros((5, 5))
    moves[2, 3] = 2 * pace / 120
    for cell in (0, 1, 3, 4):
        state = model.states[CELLS[cell]]
        for target, share in state.next.items():
            factor = np.prod([each.rates.get(CELLS[cell], {}).get(target, 1) for each in (*effects, option)])
            moves[cell, CELLS.index(target)] = state.phases * share / state.stay_days * pace * factor
    moves[:, 4] *= incidents
    assaults = np.array([0.01, 0.15, 1, 1, 1]) * (4 if regime else 1) * incidents / 365.25
    return moves - np.diag(moves.sum(axis=1)), moves[:, 4].copy(), assaults


def reference(assessed, case, option, most=14):
    """``[number of incidents, cells]`` at the horizon, and the expected harm, by counting in the state."""
    total, harm, ahead = np.zeros((most, 5)), 0, CASES[case][1]
    days = [tuple(name for name in ahead if day in ahead[name]) for day in range(1, HORIZON + 1)]
    for regime, belief in enumerate(assessed.beliefs[assessed.cases.index(case)]):
        steps = {}
        for names in set(days):
            moves, attacks, assaults = rates(assessed.model, regime, names, POLICY.options[option])
            counted = np.diag(assaults) + np.outer(attacks, np.eye(5)[4])
            whole = np.kron(np.eye(most), moves - counted) + np.kron(np.eye(most, k=1), counted)
            whole = np.pad(whole, (0, 1))
            whole[:-1, -1] = np.tile(1000 * attacks + 20 * assaults, most)
            steps[names] = expm(whole)
        mass = np.pad(belief, (0, 5 * most - 4))
        for names in days:
            mass = mass @ steps[names]
        total, harm = total + mass[:-1].reshape(most, 5), harm + mass[-1]
    return total, harm


@pytest.mark.parametrize("case", CASES)
def test_losses_count_every_incident_under_the_circumstances_of_the_risk(assessed, case):
    advice = advise(assessed, case, POLICY)
    (placed,) = (each for each in allocate(assessed, POLICY, what_ifs=False).cases if each.case == case)
    for loss in advice.options:
        assert loss.harm == pytest.approx(reference(assessed, case, loss.option)[1], rel=1e-8)
        assert placed.expected_loss[loss.option] == pytest.approx(loss.expected_loss, rel=1e-12)
    assert [advice.risk, placed.risk] == pytest.approx([assessed[case].risk] * 2, rel=1e-10)


def test_the_landscape_is_the_convolution_of_the_cases(assessed):
    found, chances, states = landscape(assessed, history_days=0), np.ones(1), 0
    for case in CASES:
        table = reference(assessed, case, "wait")[0]
        chances, states = np.convolve(chances, table.sum(axis=1)), states + table.sum(axis=0)
    assert found.incidents.probabilities[:8] == pytest.approx(chances[:8], rel=1e-7, abs=1e-12)
    ends = [state.cases.expected for state in found.forecast[-1].states]
    assert ends == pytest.approx(np.add.reduceat(states, [0, 1, 2, 4]), rel=1e-7)
    by_kind = {kind.state: kind.incidents.expected for kind in found.by_kind}
    harm = sum(reference(assessed, case, "wait")[1] for case in CASES)
    assert 1000 * by_kind["grave_attack"] + 20 * by_kind["assault"] == pytest.approx(harm)


def test_the_landscapes_history_has_the_circumstances_of_its_day(assessed, reports):
    for snapshot in landscape(assessed, history_days=24).history:
        then = assess(reports, assessed.model, as_of=snapshot.date, horizon=HORIZON)
        assert snapshot.incidents.probabilities[0] == pytest.approx(np.prod([1 - case.risk for case in then]))


def test_the_landscape_foresees_simulated_incidents(model):
    """Each case keeps the circumstances that it opened with, so the forecast's are the true ones."""
    rare = {f"circumstance:{name}": 0 for name in model.circumstances} | {"unwanted_contact": 0}
    end = date(2026, 6, 28)
    drawn, then = casebayes.simulate(model, 8000, 364, 1, end, rate=0.2, rates=rare), end - timedelta(182)
    found = landscape(assess(drawn.reports, model, as_of=then, horizon=182), history_days=0)
    later = drawn.reports.filter(pl.col("date") > then)["signal"]
    for kind, signal in zip(found.by_kind, ("incident", "assault"), strict=True):
        expected = kind.incidents.expected
        assert abs((later == signal).sum() - expected) < 2.5 * (kind.incidents.high - expected)


@pytest.mark.parametrize("case", ["hearing", "due out"])
def test_an_enquirys_value_matches_really_adding_each_answer(assessed, case):
    def losses(assessment, policy):
        return np.array([each.expected_loss for each in advise(assessment, case, policy).options])

    close, now = POLICY.to_dict(), losses(assessed, POLICY)
    close["options"]["protect"]["cost"] += now[:2].min() - now[2] + 0.01
    policy, after = build_policy(close), 0
    for value in ("yes", "no"):
        added = assessed.add_report(case, AS_OF, "seen_nearby", value, credibility=0.9)
        after += (
            np.exp(added[case].log_likelihood - assessed[case].log_likelihood) * losses(added, policy).min()
        )
    (found,) = advise(assessed, case, policy).enquiries
    assert found.value == pytest.approx(losses(assessed, policy).min() - after, abs=1e-9)
    assert found.value > 0.01


def test_held_people_are_kept_in_sight(assessed):
    plan = allocate(assessed, POLICY)
    held = {case.case: case for case in plan.cases if "held" in case.panel}
    assert {case: held[case].release_days for case in held} == {"held": None, "due out": 40, "in doubt": 1}
    assert held["held"].risk_at_large == pytest.approx(assessed["held"].risk_at_large)
    found = landscape(assessed, history_days=0)
    assert (found.held, "held" in {block.key for block in found.to_document().blocks}) == (3, True)
    assert Allocation.from_dict(plan.to_dict()) == plan
    patient = build_policy(POLICY.to_dict() | {"review_risk": 1.0, "options": {"wait": {}}})
    review = advise(assessed, "due out", patient).look_again
    assert (review.by, review.reason) == (AS_OF + timedelta(26), "release_due")
    advice = advise(assessed, "held", POLICY)
    assert (advice.option, "held" in advice.panel) == ("wait", True)
    assert advice.option_at_large == advise(assessed, "free", POLICY).option != "wait"


def test_the_risk_builds_under_the_circumstances(assessed, reports):
    policy = build_policy(POLICY.to_dict() | {"review_risk": 0.01, "options": {"wait": {}}})
    review = advise(assessed, "hearing", policy).look_again
    days = (review.by - AS_OF).days
    before, by = (
        assess(reports, assessed.model, as_of=AS_OF, horizon=n)["hearing"] for n in (days - 1, days)
    )
    assert (review.reason, before.risk < 0.01 <= by.risk) == ("risk_builds", True)


def test_a_log_of_events_cannot_be_asked_about(model):
    with pytest.raises(InputError, match="is a log of events"):
        build_policy(POLICY.to_dict() | {"enquiries": {"ask": {"signal": "assault"}}}, model)


@pytest.mark.parametrize("case", ["held", "due out", "hopeful plan"])
def test_doubt_starts_from_the_same_risk_and_advice(assessed, case):
    found = casebayes.doubt(assessed, case=case, policy=POLICY)
    assert found.risk == pytest.approx(assessed[case].risk, rel=1e-9)
    assert [option for option, cases in found.advice.items() if cases] == [
        advise(assessed, case, POLICY).option
    ]
