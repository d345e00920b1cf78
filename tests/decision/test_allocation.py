import itertools
import json
import random
import time

import numpy as np
import pytest

from casebayes import CaseBelief, InputError, Pin, allocate, load_model
from casebayes.decision.cases import CaseLosses
from casebayes.decision.inputs import open_cases
from casebayes.decision.plan import Allocation, Move
from casebayes.decision.policy import build_policy
from casebayes.inference import Engine


def policy_of(resources, **uses):
    options = {"none": {}} | {name: {"uses": used} for name, used in uses.items()}
    return build_policy({"format": 1, "horizon_days": 30, "resources": resources, "options": options})


HELP = policy_of({"hours": 4}, help={"hours": 2})


def cases(**harms):
    return [CaseLosses(case, HELP, [harm, 0], [0, 0]) for case, harm in harms.items()]


def helped(plan):
    return {case for case, option in plan.choices.items() if option == "help"}


def test_the_worked_example(worked, policy, examples):
    expected = json.loads((examples / "worked.policy.expected.json").read_text())
    found = allocate(worked, policy).to_dict()
    assert found["expected_loss"] == pytest.approx(expected["expected_loss"], rel=1e-9)
    for ours, theirs in zip(found["cases"], expected["cases"], strict=True):
        assert (ours["case"], ours["option"]) == (theirs["case"], theirs["option"])
        assert ours["expected_loss"] == pytest.approx(theirs["expected_loss"], rel=1e-9)
    assert found["exact"]
    assert {"silent", "overridden"} <= set(found["panel"])
    assert "escalating" not in found["panel"]
    parts = sum(total[part] for total in found["options"] for part in ("harm", "intrusion", "cost"))
    assert parts == pytest.approx(found["expected_loss"])


def test_mixed_policies_and_rulings_match_exhaustive_search():
    for seed in range(60):
        rng = random.Random(seed)
        budgets = {"a": rng.randint(3, 9), "b": rng.randint(3, 6)}
        policies = [
            policy_of(budgets, **{n: {r: rng.randint(0, 3) for r in budgets} for n in names})
            for names in ("xy", "yzw")
        ]
        load = []
        for number in range(5):
            own = rng.choice(policies)
            harm = [rng.randint(0, 6) for _ in own.options]
            load.append(CaseLosses(f"c{number}", own, harm, [0] * len(harm)))
        pins = [Pin("c0", "y", "why"), Pin("c1", "y", "why", forbid=True)]

        def total(choice, load=load, budgets=budgets):
            given = list(zip(load, choice, strict=True))
            fits = all(
                sum(c.policy.options[o].uses.get(r, 0) for c, o in given) <= budgets[r] for r in budgets
            )
            return sum(c.harm[list(c.policy.options).index(o)] for c, o in given) if fits else np.inf

        every = list(itertools.product(*(case.policy.options for case in load)))
        least = min(total(choice) for choice in every if choice[0] == "y" != choice[1])
        plan = allocate(load, pins=pins, what_ifs=False)
        assert plan.expected_loss == total(list(plan.choices.values())) == least
        assert plan.pins_cost == least - min(map(total, every))


def test_equal_cases_go_by_previous_plan_then_reference_whatever_their_order():
    for order in itertools.permutations(cases(d=5, B=5, a=5, c=5)):
        assert helped(allocate(order, what_ifs=False)) == {"a", "B"}
    plan = allocate(order, previous={"d": "Help ", "a": "none", "gone": "help"})
    assert helped(plan) == {"a", "d"}
    assert {Move("a", "none", "help"), Move("gone", "help", None), Move("c", None, "none")} < set(
        plan.changes
    )
    assert [(miss.case, miss.tied) for miss in plan.near_misses] == [("B", True), ("c", True)]


def test_nobody_gets_an_option_that_does_no_good():
    assert helped(allocate(cases(a=0, b=3))) == {"b"}


def test_what_rulings_cost_and_whom_they_displace():
    pins = [Pin("d", "help", "asked"), Pin("a", "help", "refused", forbid=True)]
    plan = allocate(cases(a=9, b=7, c=4, d=1), pins=pins)
    assert (helped(plan), plan.pins_cost, plan.displaced) == ({"b", "d"}, 8, ())
    assert [(effect.cost, effect.displaced) for effect in plan.pins] == [
        (3, (Move("c", "help", "none"),)),
        (2, (Move("b", "none", "help"),)),
    ]


def test_one_more_unit_the_curve_and_near_misses():
    plan = allocate(cases(a=9, b=7, c=4, d=1), budgets={"hours": 5})
    (hours,) = plan.resources
    assert (hours.used, hours.one_more_saves, hours.one_more_moves) == (4, 4, (Move("c", "none", "help"),))
    assert 2 - 1e-9 <= hours.price <= 3.5 + 1e-9
    assert len(hours.curve) > 5
    assert all(point.expected_loss == sum([9, 7, 4, 1][int(point.budget) // 2 :]) for point in hours.curve)
    assert [(miss.case, miss.benefit) for miss in plan.near_misses] == [("c", 4), ("d", 1)]


def test_a_case_with_no_result_gets_no_option_unless_the_panel_pins_one():
    load = [*cases(a=9, b=7), CaseLosses("odd", HELP, None, None, error="row 3")]
    plan = allocate(load)
    assert (plan.choices["odd"], plan.panel, plan.cases[2].panel) == (None, ("odd",), ("no_result",))
    plan = allocate(load, pins=[Pin("odd", "help", "to be safe")])
    assert (helped(plan), plan.expected_loss, plan.pins_cost) == ({"a", "odd"}, 7, 7)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"pins": [Pin(c, "help", "x") for c in "abc"]},
            r"hours: 6 needed, but the budget is 4 \('a' 2, 'b' 2",
        ),
        ({"pins": [Pin("a", "help", " ")]}, "needs a reason"),
        ({"pins": [Pin("z", "help", "x")]}, "not among the open cases"),
        ({"pins": [Pin("a", "halp", "x")]}, "did you mean 'help'"),
        ({"pins": [Pin("a", "help", "x"), Pin("a", "none", "x")]}, "pinned to both"),
        ({"pins": [Pin("a", "help", "x"), Pin("a", "help", "x", True)]}, "both pinned and forbidden"),
        ({"pins": [Pin("a", option, "x", True) for option in ("help", "none")]}, "every option is forbidden"),
        ({"budgets": {"hour": 1}}, "did you mean 'hours'"),
        ({"budgets": {"hours": float("nan")}}, "expected a number from 0"),
        ({"time_limit": 0}, "seconds above 0"),
    ],
)
def test_what_cannot_be_used_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        allocate(cases(a=1, b=2, c=3), **settings)


def test_budgets_that_fail_only_together_are_explained():
    either = policy_of({"a": 1, "b": 1}, x={"a": 1}, y={"b": 1})
    load = [CaseLosses(case, either, [1, 1, 1], [0, 0, 0]) for case in "pqr"]
    with pytest.raises(InputError, match=r"each can be met alone.*'p', 'q', 'r'"):
        allocate(load, pins=[Pin(case, "none", "x", forbid=True) for case in "pqr"])


def test_bad_plain_inputs_are_refused(worked, policy):
    other = policy_of({"hours": 9}, help={"hours": 2})
    for load, message in [
        (cases(a=1) * 2, "given 2 times"),
        (cases(a=float("nan")), "finite figures"),
        ([*cases(a=1), CaseLosses("b", other, [1, 0], [0, 0])], "4 in one policy and 9 in another"),
        ([*cases(a=1), *open_cases(worked)], "30 and 365 days"),
        ([CaseBelief("a", worked.model, [0.5, 0.5])], "probabilities that sum to 1"),
    ]:
        with pytest.raises(InputError, match=message):
            allocate(load, policy)


def test_cases_under_different_models_share_one_budget():
    names = ["lone-actor", "targeted-violence"]
    load = []
    for model in map(load_model, names):
        worst = np.zeros_like(Engine.of(model).prior)
        worst[0, Engine.of(model).risk_by_cell(90)[0].argmax()] = 1
        load += [CaseBelief(f"{model.name} {n}", model, worst.ravel().tolist()) for n in range(2)]
    plan = allocate(load, {case.model.name: names[at // 2] for at, case in enumerate(load)})
    assert list(plan.choices.values()).count("investigate") == 3
    assert plan.illustrative


def test_a_cases_own_pace_bears_on_its_losses(worked, policy):
    faster = worked.add_report("fresh", "2026-06-30", "adjust:pace", 2)
    own = next(case for case in open_cases(faster) if case.case == "fresh")
    doubled = build_policy(policy.to_dict() | {"horizon_days": 730})
    longer = allocate([CaseBelief("fresh", own.model, own.belief)], doubled).cases[0]
    assert allocate([own], policy).cases[0].expected_loss == pytest.approx(longer.expected_loss)


def test_out_of_time_the_plan_still_fits_and_says_so(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count().__next__)
    plan = allocate(cases(a=9, b=7, c=4, d=1), time_limit=1)
    assert (plan.timed_out, plan.exact, plan.resources[0].one_more_saves) == (True, False, None)
    assert plan.bound <= 5 <= plan.expected_loss
    assert len(helped(plan)) <= 2


def test_only_an_adopted_plan_takes_effect_and_its_record_restores_it(worked, policy):
    plan = allocate(worked, policy, pins=[Pin("silent", "support", "asked")], previous={})
    with pytest.raises(InputError, match="until a supervisor adopts"):
        plan.option_rows()
    adopted = plan.adopt("S. Okafor", "2026-07-01", ["Too little for after-incident"])
    assert Allocation.from_dict(json.loads(json.dumps(adopted.to_dict()))) == adopted
    assert build_policy(adopted.policies[0]) == policy
    assert dict(adopted.option_rows().select("case", "value").rows()) == plan.choices
