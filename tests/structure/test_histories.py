import numpy as np
import polars as pl
import pytest
from scipy import integrate, stats

import casebayes
from casebayes.reporting.graph import graph_svg, like_stages
from casebayes.structure import holding_times
from tests.tiny import day

TRUTH = {
    "calm": (200, 1, {"angry": 1.0}),
    "angry": (120, 3, {"calm": 0.4, "planning": 0.4, "left": 0.2}),
    "planning": (40, 2, {"attack": 0.3, "left": 0.7}),
    "drifting": (90, 1, {"attack": 0.3, "left": 0.7}),
}


def histories(*rows):
    return pl.DataFrame(
        [(case, day(at), state) for case, at, state in rows], ["case", "date", "state"], orient="row"
    )


def drawn(cases, seed, under_way=False):
    luck, rows = np.random.default_rng(seed), []
    for case in range(cases):
        at, end, state = 0.0, int(luck.integers(30, 400)), str(luck.choice(["calm", "angry", "drifting"]))
        while at < end:
            rows.append((f"c{case}", round(at), state))
            if state not in TRUTH:
                break
            mean, phases, onward = TRUTH[state]
            at += luck.gamma(luck.integers(1, phases + 1) if under_way and not at else phases, mean / phases)
            state = str(luck.choice(list(onward), p=list(onward.values())))
        rows.append((f"c{case}", end, "closed"))
    return histories(*rows)


@pytest.mark.parametrize("under_way", [False, True])
def test_stays_moves_and_like_stages_are_recovered_despite_censoring(under_way):
    found = casebayes.learn_structure(drawn(3000, 1, under_way), incidents=["Attack"], dropouts=["left"])
    assert found.graph.first_stays_under_way == under_way
    for name, (mean, phases, onward) in TRUTH.items():
        state = found.model.states[name]
        assert (state.stay_days, state.phases) == (pytest.approx(mean, rel=0.1), phases)
        assert state.next == pytest.approx(onward, abs=0.04)
    assert [set(names) for names in like_stages(found.model)] == [{"planning", "drifting"}]
    assert found.graph_svg().count("(like stage 1)") == 2
    assert "like stage" not in graph_svg(found.model, {"calm": 1.0})
    assert found.model.incident_states == ["attack"]


def test_a_memoryless_stay_is_the_time_seen_over_the_moves():
    rows = [("a", 0, "x"), ("a", 3, "y"), ("b", 0, "x"), ("b", 20, "X"), ("b", 50, "closed"), ("c", 10, "x")]
    rows += [("b", 70, "x"), ("b", 77, "y"), ("c", 500, "y")]
    found = casebayes.learn_structure(histories(*rows), as_of=day(100))
    state = found.graph.states["x"]
    assert (state.ended, state.censored, state.days_seen, found.graph.spells) == (2, 2, 150, 4)
    assert (state.stay.phases, state.stay.days) == (1, pytest.approx(75, rel=1e-3))


@pytest.mark.parametrize("phases", [1, 2, 5])
def test_the_likelihood_of_each_kind_of_stay(phases):
    for ended, under_way in np.ndindex(2, 2):
        left = [stats.gamma(k, scale=30 / phases) for k in (range(1, phases + 1) if under_way else [phases])]
        expected = np.mean([stay.pdf(17) if ended else stay.sf(17) for stay in left])
        stays = np.array([(17, ended, under_way)], holding_times.STAY)
        found = holding_times.log_likelihood(stays, np.ones(1), phases, np.array([30.0]))
        assert np.exp(found[0]) == pytest.approx(expected)


def test_a_stays_score_and_interval_match_quadrature():
    stays = np.array([(12, True, False), (40, True, False), (25, False, False)], holding_times.STAY)

    def density(log_mean):
        stay = stats.expon(scale=np.exp(log_mean))
        return stay.pdf([12, 40]).prod() * stay.sf(25) * stats.norm.pdf(log_mean, np.log(50), 3)

    found, whole = holding_times.fit_holding(stays, 50, 1), integrate.quad(density, -2, 16, epsabs=0)[0]
    assert found.log_marginal_likelihood == pytest.approx(np.log(whole), abs=1e-5)
    assert integrate.quad(density, *np.log(found.interval))[0] / whole == pytest.approx(0.95, abs=1e-3)


def test_the_written_model_assesses_and_is_never_overwritten(run, tmp_path):
    file, model, reports = (tmp_path / name for name in ("states.csv", "m.toml", "reports.csv"))
    drawn(200, 2).with_columns(pl.col("state").replace("planning", "Making plans")).write_csv(file)
    learn = (
        "stages",
        file,
        "--incident",
        "attack",
        "--as-of",
        day(800),
        "--out",
        model,
        "--graph",
        tmp_path / "g.svg",
    )
    assert run(*learn, "--format", "json").json["log_marginal_likelihood"] < 0
    reports.write_text(
        "case,date,signal,value\nx,2026-01-05,state_seen,Making_plans\ny,2026-01-05,state_seen,calm"
    )
    x, y = run("assess", reports, "--model", model, "--as-of", "2026-01-05", "--format", "json").json["cases"]
    assert x["risk"] > 5 * y["risk"] > 0
    assert "already exists" in run(*learn).err
    assert "No state was named as an incident" in run("stages", file, "--trust", "date").out


def test_row_order_matters_only_within_a_day():
    rows = [("a", 0, "x"), ("a", 9, "y"), ("b", 2, "x"), ("b", 30, "closed")]
    forwards, backwards = (casebayes.learn_structure(histories(*order)) for order in (rows, rows[::-1]))
    assert forwards.text == backwards.text
    tied = [*rows, ("a", 9, "z")]
    assert list(casebayes.learn_structure(histories(*tied)).model.states["y"].next) == ["z"]
    with pytest.raises(casebayes.InputError, match="sort oldest first"):
        casebayes.learn_structure(histories(*tied[::-1]))


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        ([("a", 0, "x"), ("a", 5, "x")], {}, "nothing to learn"),
        ([("a", 0, "x"), ("a", 5, "y")], {"as_of": day(-1)}, "nothing to learn"),
        ([("a", 0, "x"), ("a", 5, "attack")], {"incidents": ["atack"]}, "did you mean 'attack'"),
        ([("a", 0, "x"), ("a", 5, "y")], {"period_days": 0}, "period_days"),
    ],
)
def test_bad_input_names_its_cause(rows, settings, cause):
    with pytest.raises(casebayes.InputError, match=cause):
        casebayes.learn_structure(histories(*rows), **settings)
