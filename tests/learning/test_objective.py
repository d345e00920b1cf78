"""The learner's own filter, against finite differences, the engine and a plain count of outcomes."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.linalg import expm

import casebayes
from casebayes.evidence import read_reports
from casebayes.evidence.follow_up import spells_of
from casebayes.evidence.rows import day_of
from casebayes.learning.kinds import survey
from casebayes.learning.ladder import SHORTEST_STAY_PERIODS, Design, Ladder
from casebayes.learning.model_file import model_file
from casebayes.learning.objective import evaluate
from casebayes.learning.outline import outline
from casebayes.learning.timelines import timelines_of
from casebayes.learning.training_set import training_set
from casebayes.model import parse_model

START, END = date(2022, 1, 3), date(2025, 3, 12)


def messy_log(seed, cases=25):
    """With grades, records before the opening, a restraint, another circumstance and closings."""
    random, rows = np.random.default_rng(seed), []

    def when(low=0, high=1100):
        return START + timedelta(int(random.integers(low, high)))

    for case in map(str, range(cases)):
        rows.append((case, when(50, 300), "opened", None, None))
        for _ in range(random.integers(1, 12)):
            kind, grade = random.choice(["Shouting", "Threat", "Assault"]), random.choice(["1A", "2A", "3D"])
            rows.append((case, when(), kind, None, grade))
        for name in ("custody", "Eviction"):
            if random.random() < 0.4:
                rows.append((case, when(300, 500), f"circumstance:{name}", "start", "1A"))
                rows.append((case, when(500, 900), f"circumstance:{name}", "stop", "1A"))
    return pl.DataFrame(
        rows, ["case", "date", "signal", "value", "grade"], orient="row", infer_schema_length=None
    )


def prepared(log, design, horizon=180, half_life=np.inf):
    model = outline(survey(log, None), ["Assault"], [])
    spells = spells_of(read_reports(log, model), day_of(END))
    is_incident = np.array([signal.incident for signal in model.signals.values()])
    data = training_set(timelines_of(spells), is_incident, model.period_days, horizon, half_life)
    return (
        model,
        data,
        Ladder(design, data, np.array([one.restrains for one in model.circumstances.values()], bool)),
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", [Design(3, 1, 0.3), Design(8, 3, 0.3)])
def test_every_part_of_the_gradient_matches_finite_differences(seed, design):
    _, data, ladder = prepared(messy_log(seed), design, half_life=500)
    point = np.random.default_rng(seed).normal(size=len(ladder))
    numbers, pull = ladder.numbers(point)

    def total(shift):
        return evaluate(ladder.numbers(point + shift)[0], data)[0].total

    differences = [(total(step) - total(-step)) / 2e-5 for step in 1e-5 * np.eye(len(ladder))]
    assert pull(evaluate(numbers, data)[1]) == pytest.approx(differences, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_the_engines_given_what_led_to_the_opening(seed):
    log = messy_log(seed).drop("grade")
    # Records in custody are conditioned on too, which the engine has no figure for.
    log = log.filter(~(pl.col("signal") == "circumstance:custody").any().over("case"))
    outlined, data, ladder = prepared(log, Design(5, 3, 0.3))
    numbers = ladder.numbers(np.random.default_rng(seed).normal(size=len(ladder)))[0]
    # The file has scales that average 1, and a weak report leans on the unscaled rates.
    mean = numbers.regime_prior @ numbers.scales
    numbers = numbers._replace(rates=numbers.rates * mean, scales=numbers.scales / mean)
    model = parse_model(model_file(outlined, numbers, data))

    expected = []
    for (case,), rows in log.group_by("case", maintain_order=True):
        opened = rows.filter(pl.col("signal") == "opened")["date"].item()
        ends = opened + timedelta(27 - (opened - date(1970, 1, 5)).days % 28)
        before, after = (casebayes.assess(rows, model, as_of=day)[case].log_likelihood for day in (ends, END))
        expected.append(after - before)
    assert evaluate(numbers, data)[0].log_likelihood == pytest.approx(expected, rel=2e-3, abs=2e-3)


def test_looks_are_followed_to_the_first_incident_the_horizon_or_the_end():
    first = date(2024, 1, 1) - timedelta((date(2024, 1, 1) - date(1970, 1, 5)).days % 28)
    rows = [("a", first, "Threat"), ("a", first + timedelta(5 * 28), "Assault")]
    log = pl.DataFrame(rows, ["case", "date", "signal"], orient="row")
    _, data, ladder = prepared(log, Design(3, 1, 0.3), horizon=3 * 28)
    whole = (END - first).days // 28 - 1
    looked = data.steps["outcome"][data.steps["outcome"] >= 0]
    expected = [(3, 0), (3, 0), (2, 1), (1, 1), (0, 1), *[(3, 0)] * (whole - 7), (2, 0), (1, 0)]
    assert [tuple(row) for row in data.outcomes[looked, 1:].tolist()] == expected

    # Where every stage has the same rates, nothing is hidden and the forecast is a geometric law.
    numbers = ladder.numbers(np.zeros(len(ladder)))[0]
    numbers = numbers._replace(rates=np.full((3, 2), 0.7))
    calm = np.exp(-0.7 * 28 / 365.25)
    by_hand = sum(periods * np.log(calm) + struck * np.log(1 - calm) for periods, struck in expected) / 3
    assert evaluate(numbers, data)[0].forecast == pytest.approx([by_hand])


def test_no_stage_can_be_brief_enough_to_explain_two_records_of_one_event():
    _, data, ladder = prepared(messy_log(0), Design(8, 3, 0.3))
    moves = ladder.numbers(ladder.bounds().ub)[0].moves
    assert (365.25 / moves.sum(axis=1)).min() >= SHORTEST_STAY_PERIODS * data.period_days
    assert expm(moves - np.diag(moves.sum(axis=1))).sum(axis=1) == pytest.approx(1)
