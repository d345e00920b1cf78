import tomllib
from datetime import date, timedelta

import numpy as np
import pytest
from scipy import integrate, stats

from casebayes import InputError, advise, assess
from casebayes.decision.advice import Advice
from casebayes.decision.inputs import open_cases
from casebayes.decision.losses import losses_of
from casebayes.decision.policy import build_policy
from casebayes.model import build_model
from tests import tiny

TODAY = date(2026, 6, 27)  # a Saturday: six days of the week have begun
RHO = 0.9
BASE = [
    (-40, "opened", ""),
    (-30, "motivation", "m2"),
    (-2, "venue_visit", "yes"),
    (-1, "task:plan_route", "no"),
]


@pytest.fixture(scope="module")
def model(examples):
    return build_model(tomllib.loads((examples / "worked.toml").read_text()))


def assessed(model, rows, as_of=TODAY):
    shift = (TODAY - tiny.START).days
    return assess(tiny.reports(*((shift + at, *rest) for at, *rest in rows)), model, as_of=as_of)


def asking(policy, signal, **more):
    enquiry = {"signal": signal, "credibility": RHO, "cost": 0.1, "intrusion": {"default": 0.2}, **more}
    return build_policy(policy.to_dict() | {"enquiries": {"ask": enquiry}})


def losses(assessment, policy):
    (case,) = losses_of(open_cases(assessment), {assessment.model.name: policy})
    return np.add(case.harm, case.intrusion) + [option.cost for option in policy.options.values()]


def really_added(assessment, policy, signal, value, **columns):
    """The answer's probability and the losses after it, by adding the report as a user would."""
    after = assessment.add_report("c", TODAY, signal, value, credibility=RHO, **columns)
    return np.exp(after["c"].log_likelihood - assessment["c"].log_likelihood), losses(after, policy), after


@pytest.mark.parametrize(
    ("signal", "values", "rows"),
    [
        ("venue_visit", ["no", "yes"], BASE),
        ("task:choose_place", ["no", "yes"], BASE),
        ("vehicle_hired", ["no", "yes"], [*BASE, (-1, "override", "motivated")]),
        ("motivation", [f"m{n}" for n in range(5)], [(-3, "opened", ""), (-2, "innocent:calls", 3)]),
        ("map_searches", range(32), [*BASE, (-9, "adjust:pace", 2)]),
        ("calls", range(70), [BASE[0], BASE[2]]),
    ],
)
def test_the_value_matches_enumeration_through_add_report(model, policy, signal, values, rows):
    assessment = assessed(model, rows)
    # Make it a close call, so that the answer matters.
    close, (routine, support, _) = policy.to_dict(), losses(assessment, policy)
    close["options"]["support"]["cost"] += routine - support + 0.01
    policy = build_policy(close)
    outcomes = [really_added(assessment, policy, signal, value)[:2] for value in values]
    expected = losses(assessment, policy).min() - sum(chance * after.min() for chance, after in outcomes)
    (found,) = advise(assessment, "c", asking(policy, signal)).enquiries
    assert sum(chance for chance, _ in outcomes) == pytest.approx(1, abs=1e-10)
    assert found.value == pytest.approx(expected, abs=1e-9)
    assert found.value > 1e-4
    assert found.net_value == pytest.approx(found.value - 0.3)
    assert sum(a.probability * a.risk for a in found.answers) == pytest.approx(assessment["c"].risk)


def test_a_measure_is_integrated(model, policy):
    assessment = assessed(model, [BASE[0], (-1, "vehicle_hired", "yes"), (-1, "calls", 3)])
    best = losses(assessment, policy).argmin()
    # The masses after a measure are linear in its two densities, so two real reports give them all.
    probes = [really_added(assessment, policy, "hours_away", value) for value in (5, 12)]
    masses = np.array([chance * after for chance, after, _ in probes])
    by_condition = np.linalg.solve(stats.norm.pdf([[5], [12]], [5, 12], 4), masses)

    def saved(hours):
        weighted = np.exp(-(((hours - np.array([5, 12])) / 4) ** 2) / 2) @ by_condition
        return (weighted[best] - weighted.min()) / (4 * np.sqrt(2 * np.pi))

    (found,) = advise(assessment, "c", asking(policy, "hours_away")).enquiries
    assert found.value == pytest.approx(integrate.quad(saved, -40, 60, epsabs=1e-10, limit=300)[0], abs=1e-8)
    assert len({answer.option for answer in found.answers}) == len(found.answers) > 1
    assert sum(answer.probability for answer in found.answers) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    ("signal", "rows", "caveat"),
    [
        ("motivation", BASE, "standing_answer"),
        ("venue_visit", [*BASE, (0, "override", "motivated")], "overridden_today"),
        ("map_searches", [*BASE, (-3, "map_searches", 1, {"coverage": 0.4})], None),
    ],
)
def test_each_answer_does_what_the_counting_rules_make_of_it(model, policy, signal, rows, caveat):
    assessment = assessed(model, rows)
    (found,) = advise(assessment, "c", asking(policy, signal)).enquiries
    assert found.caveat == caveat
    assert sum(answer.probability for answer in found.answers) == pytest.approx(1)
    # The enquiry counts just the days that have begun and that no count covers.
    rest = {"coverage": 6 / 7 - 0.4} if signal == "map_searches" else {}
    for answer in (answer for answer in found.answers if " " not in answer.answer):
        _, after, added = really_added(assessment, policy, signal, answer.answer, **rest)
        assert answer.risk == pytest.approx(added["c"].risk, rel=1e-9)
        assert answer.option == list(policy.options)[after.argmin()]


def test_it_says_when_no_answer_could_change_the_advice(model, policy):
    advice = advise(assessed(model, BASE), "c", asking(policy, "venue_visit", credibility=0.001))
    assert (advice.enquiries[0].value, advice.enquiries[0].could_change_advice) == (0, False)
    assert "No answer to any one enquiry could change" in advice.summary()
    (counted,) = advise(assessed(model, [*BASE, (0, "calls", 2)]), "c", asking(policy, "calls")).enquiries
    assert (counted.value, counted.caveat) == (0, "already_counted")


def test_values_are_never_negative_and_are_ranked_by_net_value(worked, policy):
    enquiries = {name: {"signal": name, "cost": 0.1 * at} for at, name in enumerate(worked.model.signals)}
    every = build_policy(policy.to_dict() | {"enquiries": enquiries})
    for case in open_cases(worked):
        advice = advise(worked, case.case, every)
        nets = [enquiry.net_value for enquiry in advice.enquiries]
        assert nets == sorted(nets, reverse=True)
        assert all(0 <= enquiry.value <= advice.options[0].expected_loss for enquiry in advice.enquiries)
    assert Advice.from_dict(advice.to_dict()) == advice


def test_the_advice_changes_at_the_stated_cost_and_intrusion(worked, policy):
    advice = advise(worked, "one-rumour", policy)
    assert (advice.option, advice.margin) == (
        "support",
        pytest.approx(11.086483996502613 - 8.662433375850643),
    )
    for nudge, expected in ((0.999, "support"), (1.001, "routine_review")):
        costly, intrusive = policy.to_dict(), policy.to_dict()
        costly["options"]["support"]["cost"] = advice.options[1].switch_cost * nudge
        for option in intrusive["options"].values():
            weight = advice.intrusion_switches.above.at * nudge
            option["intrusion"] = {
                state: weight * harm for state, harm in option.get("intrusion", {}).items()
            }
        assert {advise(worked, "one-rumour", build_policy(p)).option for p in (costly, intrusive)} == {
            expected
        }


def test_the_risk_at_which_advice_changes_has_its_closed_form():
    states = {"safe": {"prior": 0.9}, "unsafe": {"prior": 0.1, "stay_days": 90, "next": {"x": 1.0}}}
    model = tiny.model(states | {"x": {"incident": True, "harm": 100}})
    options = {"wait": {}, "act": {"cost": 20, "rates": {"unsafe": {"x": 0}}}}
    policy = build_policy({"format": 1, "horizon_days": 90, "options": options})
    advice = advise(assessed(model, [(0, "opened", "")]), "c", policy)
    assert advice.risk_switches.below is None
    assert (advice.risk_switches.above.at, advice.risk_switches.above.option) == (pytest.approx(0.2), "act")
    # The chance of an incident is 0.1 × (1 − exp(−days / 90)), which passes 0.01 on the tenth day.
    assert (advice.look_again.by, advice.look_again.reason) == (TODAY + timedelta(10), "risk_builds")


def test_the_date_to_look_again_is_when_the_advice_really_changes(model, policy):
    patient = build_policy(policy.to_dict() | {"review_risk": 1.0})
    rows = [
        (-9, "opened", ""),
        *[(0, "vehicle_hired", "yes", {"grade": "1A"})] * 2,
        (0, "venue_visit", "yes"),
    ]
    advice = advise(assessed(model, rows), "c", patient)
    review = advice.look_again
    assert review.reason == "advice_changes"
    for when, option in ((review.by - timedelta(1), advice.option), (review.by, review.option)):
        assert advise(assessed(model, rows, when), "c", patient).option == option
    stale = advise(assessed(model, rows, TODAY + timedelta(91)), "c", patient)
    assert "Look at the case now" in stale.summary()


def test_closed_and_unknown_cases_are_refused(model, policy):
    closed = assessed(model, [*BASE, (0, "closed", "")])
    with pytest.raises(InputError, match="is closed"):
        advise(closed, "c", policy)
    with pytest.raises(InputError, match="no case 'x'"):
        advise(closed, "x", policy)
