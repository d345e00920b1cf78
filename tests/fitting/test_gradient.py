"""The fitting step against finite differences, on random models and histories."""

import os

import numpy as np
import polars as pl
import pytest

from casebayes.evidence import read_reports
from casebayes.evidence.follow_up import spells_of
from casebayes.evidence.rows import day_of
from casebayes.fitting.estimation import possible
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.optimiser import Objective, find_optimum
from casebayes.fitting.training_data import TrainingData
from casebayes.inference import Engine
from casebayes.model import build_model, load_model, template_names
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import Sort, groups_of
from tests import tiny
from tests.fitting.examples import variant
from tests.reference.generators import random_problem

SEEDS = int(os.environ.get("CASEBAYES_TEST_SEEDS", 25))


def objective_of(model, reports, as_of):
    spells = spells_of(read_reports(reports, model), day_of(as_of), routine=None)
    spells = spells.only(possible(spells)[0])
    return Objective(
        ParameterSpace(model, groups_of(model)), TrainingData.of(spells), with_prior=True
    ), spells


def check_gradient(model, reports, as_of, seed=0):
    objective, spells = objective_of(model, reports, as_of)
    space = objective.space
    point = np.random.default_rng(seed).normal(scale=0.3, size=len(space))

    def height(at):
        return log_likelihoods_of(space.engine(at), spells.evidence).sum() + space.log_prior(at)[0]

    found = objective.at(point)
    assert found.value == pytest.approx(height(point), rel=1e-12)
    differences = [
        (height(point + nudge) - height(point - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(len(space))
    ]
    assert found.gradient == pytest.approx(differences, rel=1e-6, abs=1e-6 + 1e-10 * abs(found.value))

    gradient, log_likelihoods = objective.slopes(point, with_moves=False)
    events = [("signals", name) for name, signal in model.signals.items() if signal.kind == "event"]
    known = [
        group.sort in (Sort.TASKS, Sort.SIGNALS, Sort.CONCEALABLE) and group.key[:2] not in events
        for group in (space.groups[at] for at in space.group[space.free])
    ]
    assert gradient == pytest.approx(np.where(known, found.gradient, np.nan), rel=1e-12, nan_ok=True)
    assert log_likelihoods == pytest.approx(found.step.log_likelihoods, rel=1e-12)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_models(seed):
    problem = random_problem(seed, cases=6)
    check_gradient(build_model(problem.model), pl.DataFrame(problem.reports), problem.as_of, seed)


@pytest.mark.parametrize("seed", range(8))
def test_the_curvature_is_that_of_the_whole_gradient(seed):
    problem = random_problem(seed, cases=6)
    objective = objective_of(build_model(problem.model), pl.DataFrame(problem.reports), problem.as_of)[0]
    optimum = find_optimum(objective, max_steps=1)
    point, curvature = optimum.evaluation.point, optimum.curvature
    differences = [
        (objective.at(point - nudge).gradient - objective.at(point + nudge).gradient) / 2e-5
        for nudge in 1e-5 * np.eye(len(point))
    ]
    measured = curvature.vectors * curvature.values @ curvature.vectors.T
    assert measured == pytest.approx(differences * np.outer(curvature.scale, curvature.scale), abs=1e-5)


def test_long_gaps_anchors_and_incidents():
    model = tiny.model(
        {
            "calm": {"prior": 0.7, "stay_days": 900, "next": {"keen": 0.9, "calm": 0.1}},
            "keen": {
                "prior": 0.3,
                "stay_days": 700,
                "phases": 2,
                "next": {"calm": 0.6, "keen": 0.1, "act": 0.3},
            },
            "act": {"incident": True, "stay_days": 9, "next": {"keen": 0.5, "calm": 0.5}},
        },
        {"sign": tiny.binary(default=0.1, keen=0.7)},
    )
    days = [(0, "sign", "yes"), (300, "opened", ""), (556, "sign", "no"), (5000, "incident", "act")]
    check_gradient(
        model, tiny.reports(*days, (5017, "sign", "yes"), (5018, "incident", "act")), tiny.day(9000)
    )


def test_a_history_that_needs_logarithms():
    model = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"sign": tiny.binary(a=0.9, b=0.1)})
    rows = [(day, "sign", "yes" if day < 400 else "no") for day in range(801)]
    ordinary = tiny.reports((0, "sign", "yes"), case="d")
    check_gradient(model, pl.concat([tiny.reports(*rows), ordinary]), tiny.day(801))


@pytest.mark.parametrize("name", template_names())
def test_the_origin_is_the_model_and_every_template_number_has_a_weight(name):
    model = load_model(name)
    groups = groups_of(model)
    assert all(group.weight for group in groups)
    space = ParameterSpace(model, groups)
    own, rebuilt = Engine.of(model), space.engine(np.zeros(len(space)))
    assert rebuilt.transitions.no_incident == pytest.approx(own.transitions.no_incident, rel=1e-12)
    assert rebuilt.looks_on == pytest.approx(own.looks_on, rel=1e-12)
    assert space.log_prior(np.zeros(len(space)))[1] == pytest.approx(0, abs=1e-9)


def test_floods_of_reports_in_many_batches(monkeypatch):
    monkeypatch.setattr("casebayes.inference.batching._CELLS_PER_BATCH", 4000)
    random = np.random.default_rng(3)
    floods = [
        tiny.reports(
            *((int(day), "score", round(random.normal(12, 3), 1)) for day in random.integers(0, 14, 60)),
            *((day, "seen", "yes") for day in (1, 5, 9)),
            case=case,
        )
        for case in "cde"
    ]
    check_gradient(variant(), pl.concat(floods), tiny.day(20))


def test_a_power_that_overflows_unused():
    check_gradient(tiny.back_and_forth(2), tiny.reports((0, "opened", "")), tiny.day(300))
