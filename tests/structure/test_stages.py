import itertools
import math
import random
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import casebayes
from casebayes.structure import search
from casebayes.structure.rules import stage_rules
from tests.reporting.reading import AWKWARD


def table(*rows, columns=("first", "second", "count")):
    return pl.DataFrame(rows, columns, orient="row")


def random_paths(seed):
    """An asymmetric tree, with skipped steps, unseen paths and paths that stop early."""
    luck = random.Random(seed)
    paths = itertools.product("ab", ["c", "d", None], ["e", "f", None], ["g", "h"] + [None] * (seed % 2))
    rows = [(*path, luck.choice([0, 1, 3, 20])) for path in paths if luck.random() < 0.8]
    return table(*rows, columns=["p", "q", "r", "s", "count"])


def by_the_chain_rule(frame, found):
    """The chance of the people one after another, each predicted from those before."""
    situations = {}
    for stage in found["stages"]:
        situations |= {tuple(given.items()): stage["stage"] for given in stage["situations"]}
    walks = []
    for row in frame.iter_rows(named=True):
        count = row.pop("count")
        steps = tuple((name, value) for name, value in row.items() if value is not None)
        walk = [(steps[:at], step) for at, step in enumerate(steps)]
        walks.append((walk + [(steps, None)] * (steps in situations), count))
    edges = {at: {step for walk, _ in walks for here, step in walk if here == at} for at in situations}
    urns = {}
    for at, stage in situations.items():
        share = found["alpha"] / math.prod(len(edges[at[:depth]]) for depth in range(len(at) + 1))
        for step in edges[at]:
            urns.setdefault(stage, {})[step] = urns.get(stage, {}).get(step, 0) + share
    total = 0.0
    for walk, count in walks:
        for at, step in walk * count:
            urn = urns[situations[at]]
            total += math.log(urn[step] / sum(urn.values()))
            urn[step] += 1
    return total


def test_one_stage_has_one_set_of_probabilities(run, tmp_path):
    table(("a", "y", 6), ("a", "n", 4), ("b", "y", 5), ("b", "n", 5)).write_csv(
        file := tmp_path / "paths.csv"
    )
    found = run("stages", file, "--weight", "count", "--alpha", 4, "--format", "json").json
    assert found["log_marginal_likelihood"] == pytest.approx(-29.5335894366, abs=1e-9)
    _, merged = found["stages"]
    assert merged["situations"] == [{"first": "a"}, {"first": "b"}]
    assert merged["probabilities"]["y"] == pytest.approx(13 / 24)
    assert len(found["positions"]) == 2
    assert "whatever came before" in run("stages", file, "--weight", "count", "--alpha", 4).out


@pytest.mark.parametrize(
    ("name", "alpha", "across", "cegpy"),
    [
        ("chds", 3, False, -2478.489654),
        ("falls", 4, False, -68671.596856),
        ("phd", 3, False, -4147.929458),
        ("phd", 3, True, -4145.722777),
    ],
)
def test_public_data_score_at_least_as_well_as_under_cegpy(outside, name, alpha, across, cegpy):
    found = casebayes.stages(outside / f"{name}.csv", "count", across_variables=across)
    assert found.tree.alpha == alpha
    assert found.log_marginal_likelihood >= cegpy - 1e-6
    if name != "phd":
        assert found.log_marginal_likelihood == pytest.approx(cegpy, abs=1e-6)
        assert len(found.tree.stages) == {"chds": 8, "falls": 11}[name]
    if not across:
        frame = pl.read_csv(outside / f"{name}.csv")
        assert found.log_marginal_likelihood == pytest.approx(by_the_chain_rule(frame, found.to_dict()))


def test_merging_alone_reaches_cegpys_own_score(outside, monkeypatch):
    monkeypatch.setattr(search, "_move", lambda *_: False)
    assert casebayes.stages(outside / "phd.csv", "count").log_marginal_likelihood == pytest.approx(
        -4147.929458, abs=1e-6
    )


@pytest.mark.parametrize("seed", range(6))
def test_asymmetric_trees_score_by_the_chain_rule_in_any_row_order(seed):
    frame = random_paths(seed)
    found = casebayes.stages(frame, "count", 2.5).to_dict()
    assert found["log_marginal_likelihood"] == pytest.approx(by_the_chain_rule(frame, found), rel=1e-11)
    assert casebayes.stages(frame.reverse(), "count", 2.5).to_dict() == found


@pytest.mark.parametrize("seed", range(6))
def test_positions_are_exactly_the_situations_with_one_future(seed):
    tree = casebayes.stages(random_paths(seed), "count").tree

    def future(one):
        onward = (future(tree.situations[one.children[s]]) if s in one.children else None for s in one.counts)
        return one.stage, *onward

    for one, other in itertools.combinations(tree.situations, 2):
        assert (one.position == other.position) == (future(one) == future(other))
    for one in tree.situations:
        assert all(tree.situations[child].position > one.position for child in one.children.values())


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_the_words_pick_out_exactly_each_stages_situations(seed):
    tree = casebayes.stages(random_paths(seed), "count").tree
    for number, stage in enumerate(tree.stages):
        rules, left_over = stage_rules(tree, number, 100)
        fitting = [
            at
            for at, one in enumerate(tree.situations)
            for variable, rule in rules
            if next(iter(one.counts)).variable == variable
            and all(dict(one.path).get(name, "") in values for name, values in rule.items())
        ]
        assert (sorted(set(fitting)), left_over) == (stage.situations, 0)


@pytest.mark.parametrize("seed", range(8))
def test_no_merger_or_move_would_score_higher(seed):
    luck = np.random.default_rng(seed)
    counts = luck.multinomial(luck.integers(0, 40, 14), luck.dirichlet([2, 2, 2], 14))
    prior = np.ones((14, 3)) * luck.uniform(0.05, 1, (14, 1))
    totals = np.stack([prior, prior + counts], axis=1)

    def score(stage):
        return sum(search.log_marginal(totals[stage == one].sum(axis=0)) for one in set(stage))

    def mergers(stage):
        return [np.where(stage == a, b, stage) for a, b in itertools.combinations(set(stage), 2)]

    greedy = np.arange(14)
    while score(best := max(mergers(greedy), key=score, default=greedy)) > score(greedy):
        greedy = best
    found = search.find_stages(totals)
    moves = [np.where(np.arange(14) == one, to, found) for one in range(14) for to in range(found.max() + 2)]
    assert score(found) >= max(map(score, [greedy, *moves, *mergers(found)])) - 1e-9


def test_a_row_for_each_person_is_the_same_as_counts_however_it_is_spelt():
    counted = table(("High", "y", 2), ("High", "n", 1), ("Low", None, 1))
    people = table(("High", "y"), ("high. ", "y"), ("High", "n"), ("Low", "NA"), columns=["first", "second"])
    assert casebayes.stages(people).to_dict() == casebayes.stages(counted, "count").to_dict()


def test_labels_stay_text_and_large_trees_are_not_drawn():
    found = casebayes.stages(table((AWKWARD[:25], "y", 6), ("b", '"];x', 5)), "count")
    for svg in (found.graph_svg(), found.tree_svg()):
        assert '"];x' in "".join(ElementTree.fromstring(svg).itertext())
    assert found.to_pdf().startswith(b"%PDF")
    luck = np.random.default_rng(0)
    large = casebayes.stages(pl.DataFrame({name: luck.integers(0, 3, 3000) for name in "abcdef"}))
    assert (large.graph_svg(), large.tree_svg()) == (None, None)
    assert "too large to draw" in large.to_html()


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("a,b,count\nx,y,3\n", [], "looks like a count"),
        ("a,b,count\nx,y,-3\n", ["--weight", "count"], "row 2, count: got -3"),
        ("a,b,count\nx,y,0\n", ["--weight", "count"], "Every weight"),
        ("a,b,count\nx,y,3\n,,3\n", ["--weight", "count"], "row 3: looks like a total"),
        ("a,b,count\nx,y,3\nTotal,,4\n", ["--weight", "count"], "row 3: 'Total' looks like a total"),
        ("a,b,count\nx,y,3\n", ["--weight", "total"], "no heading is 'total'"),
        ("a,b\nx,y\n", ["--alpha", "0"], "alpha"),
        ("a,b\nx,y\n", ["--step", "a", "--step", "A"], "named twice"),
        ("a,b\nx,y\n", ["--step", "a", "--incident", "x"], "Give one sort"),
        ("a,b\n", [], "no rows"),
        ("id,b\n" + "".join(f"p{n},y\n" for n in range(101)), [], "'id' has 101 different values"),
    ],
)
def test_bad_input_names_its_cause(run, tmp_path, text, arguments, cause):
    (file := tmp_path / "paths.csv").write_text(text)
    done = run("stages", file, *arguments)
    assert done.status == 2
    assert cause in done.err
