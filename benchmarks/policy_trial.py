"""Compare ways of sharing the same budgets on simulated caseloads. This is not field evidence.

python benchmarks/policy_trial.py [--model TEMPLATE] [--caseloads N] [--first-seed S]
"""

import argparse
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from casebayes import allocate, load_model, load_policy
from casebayes.decision.cases import CaseBelief
from casebayes.decision.losses import loss_matrix, losses_of
from casebayes.decision.policy import Policy, build_policy
from casebayes.errors import InputError
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.rows import date_of
from casebayes.inference import Engine, replay
from casebayes.kernels import Floats, Ints
from casebayes.model import Model, build_model
from casebayes.model.schema import MOST_PER_PERIOD
from casebayes.simulation import Calendar, Reporting, draw_paths, draw_reports, reports_frame

ALLOCATION, NO_ACTION = "allocation", "lightest option for all"
WARNING_SIGN = 1.5
"""A report is a warning sign if, taken alone and at its word, it multiplies the risk by this much."""
_LAST_DAY = 20_632  # a Sunday, so that weekly counts are complete


class Estimate(NamedTuple):
    """A mean over the caseloads, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Arm:
    """How one way of allocating did, per caseload."""

    name: str
    harm: Estimate
    intrusion: Estimate
    cost: Estimate
    excess_harm: Estimate
    """Over the allocation's, on the same caseloads."""
    excess_loss: Estimate


def policy_trial(
    model: Model,
    policy: Policy,
    seeds: Iterable[int],
    *,
    cases: int = 1000,
    days: int = 182,
    rate: float = 0.05,
    off_by: float = 1.0,
) -> list[Arm]:
    """Draw a caseload for each seed, allocate it in each way, and score the true expected loss.

    Each signal is reported in a period with chance ``rate``. With ``off_by``, each caseload comes from a
    world whose parameters and effects differ from the model's and the policy's by up to that factor.
    Every ranking is tried twice: spending the budgets down its list, and filling just as many places of
    each option as the allocation did.
    """
    runs = [_run(model, policy, seed, cases, days, rate, off_by) for seed in seeds]
    if len(runs) < 2:
        raise InputError("A trial needs at least 2 seeds, to give intervals.")
    scores = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    reach = float(stdtrit(len(runs) - 1, 0.975)) / math.sqrt(len(runs))

    def estimate(values: Floats) -> Estimate:
        mean, half = float(values.mean()), reach * float(values.std(ddof=1))
        return Estimate(mean, mean - half, mean + half)

    excess = {name: parts - scores[ALLOCATION] for name, parts in scores.items()}
    return [
        Arm(name, *map(estimate, (*parts.T, excess[name][:, 0], excess[name].sum(axis=1))))
        for name, parts in scores.items()
    ]


def _run(
    model: Model, policy: Policy, seed: int, cases: int, days: int, rate: float, off_by: float
) -> dict[str, list[float]]:
    rng = np.random.default_rng(seed)
    world, effects = (model, policy) if off_by == 1 else distorted(model, policy, off_by, rng)
    calendar = Calendar(_LAST_DAY - days + 1, _LAST_DAY, model.period_days, stagger_days=days - 1)
    paths = draw_paths(world, calendar, seed, np.arange(cases))
    credibilities = list(model.grades.values()) or [model.default_credibility]
    drawn = draw_reports(world, paths, Reporting.of(model, rate, credibilities))
    reports = read_reports(reports_frame(world, paths, drawn, pl.Series("credibility", credibilities)), model)

    views = views_of(np.arange(cases), _LAST_DAY)
    beliefs = replay(Engine.of(model), reports, views, 1).beliefs
    outlooks, own_outlook = Histories(reports, views).circumstances.outlooks
    known = [
        CaseBelief(case, model, None if np.isnan(belief).any() else belief, outlook=outlooks[own])
        for case, belief, own in zip(reports.cases, beliefs, own_outlook, strict=True)
    ]
    plan = allocate(known, policy, what_ifs=False)
    names, strongest_first = list(policy.options), _by_strength(model, policy)
    lightest = names[strongest_first[-1]]
    choices = {ALLOCATION: np.array([names.index(case.option or lightest) for case in plan.cases])}
    places = np.repeat(
        strongest_first, np.bincount(choices[ALLOCATION], minlength=len(names))[strongest_first]
    )
    spent = spend(policy, strongest_first, cases)
    for name, score in rival_scores(model, reports.frame, reports.cases, policy.horizon_days).items():
        rank = np.lexsort([rng.random(cases), -score]).argsort()
        choices[f"{name}, whole budget"], choices[f"{name}, same places"] = spent[rank], places[rank]
    choices[NO_ACTION] = np.full(cases, strongest_first[-1])

    regimes, cells = Engine.of(world).prior.shape
    certain = np.eye(regimes * cells)[paths.regime * cells + paths.last_cell]
    truths = [replace(case, model=world, belief=truth) for case, truth in zip(known, certain, strict=True)]
    costs = [option.cost for option in effects.options.values()]
    parts = np.array(
        [(each.harm, each.intrusion, costs) for each in losses_of(truths, {world.name: effects})]
    )
    return {name: parts[np.arange(cases), :, own].sum(axis=0).tolist() for name, own in choices.items()}


def _by_strength(model: Model, policy: Policy) -> Ints:
    """The options, from the one that leaves least harm in the worst case to the one that leaves most."""
    return np.argsort(loss_matrix(Engine.of(model), policy).harm.max(axis=0), kind="stable")


def spend(policy: Policy, strongest_first: Ints, cases: int) -> Ints:
    """The option for each place on a list: the strongest that leaves enough for everyone further down."""
    uses = np.array([[o.uses.get(name, 0) for name in policy.resources] for o in policy.options.values()])
    extra = uses - uses[strongest_first[-1]]
    left = np.array(list(policy.resources.values())) - cases * uses[strongest_first[-1]]
    choice = np.full(cases, strongest_first[-1])
    for place in range(cases):
        choice[place] = next(
            (at for at in strongest_first if (extra[at] <= left + 1e-9).all()), choice[place]
        )
        left = left - extra[choice[place]]
    return choice


def rival_scores(model: Model, rows: pl.DataFrame, cases: Sequence[str], horizon: int) -> dict[str, Floats]:
    """Ways to rank without combining evidence. They know what each report means, but not its source.

    The checklist counts the signals that have ever shown a warning sign; an incident is one too.
    """
    engine, rows = Engine.of(model), rows.filter(pl.col("signal") != "opened")
    kinds = rows.select("signal", "value").unique(maintain_order=True)
    alone = kinds.with_columns(case=pl.int_range(len(kinds)), date=date_of(_LAST_DAY), credibility=1.0)
    baseline, risks = float(engine.risk(engine.prior, horizon)), np.empty(0)
    if len(kinds):
        views = views_of(np.arange(len(kinds)), _LAST_DAY)
        risks = np.nan_to_num(replay(engine, read_reports(alone, model), views, horizon).risks, nan=baseline)
    rows = rows.join(kinds.with_columns(risk=risks), on=["signal", "value"], nulls_equal=True)
    scores = rows.group_by("case").agg(
        checklist=pl.col("signal").filter(pl.col("risk") >= WARNING_SIGN * baseline).n_unique(),
        latest=pl.col("risk").sort_by("date", "risk").last(),
    )
    scores = pl.DataFrame({"case": cases}).join(scores, on="case", how="left", maintain_order="left")
    return {
        "checklist total": scores["checklist"].fill_null(0).cast(pl.Float64).to_numpy(),
        "latest report": scores["latest"].fill_null(baseline).to_numpy(),
        "at random": np.zeros(len(cases)),
    }


def distorted(model: Model, policy: Policy, off_by: float, rng: np.random.Generator) -> tuple[Model, Policy]:
    """Multiply each stay, mean count, odds, share and effect by its own factor within ``off_by``."""

    def factor() -> float:
        return float(off_by ** rng.uniform(-1, 1))

    def chance(p: float) -> float:
        raised = p * factor()
        return raised / (raised + 1 - p)

    def shares(values: Iterable[float]) -> list[float]:
        # Half the spread, since rescaling to a sum of 1 can add as much again.
        weights = [value * math.sqrt(factor()) for value in values]
        return [weight / sum(weights) for weight in weights]

    def entry(kind: str, given: Any) -> Any:
        if kind == "measure":
            return {"mean": given["mean"], "sd": given["sd"] * factor()}
        return (
            shares(given) if kind == "category" else chance(given) if kind == "binary" else given * factor()
        )

    def chances(table: Mapping[str, float]) -> dict[str, float]:
        return {state: chance(p) for state, p in table.items()}

    world, effects = model.to_dict(), policy.to_dict()
    for parts in (world["states"].values(), world.get("regimes", {}).values()):
        for part, prior in zip(parts, shares(part.get("prior", 0) for part in parts), strict=True):
            part["prior"] = prior
    for state in world["states"].values():
        if "next" in state:
            state["stay_days"] *= factor()
            state["next"] = dict(zip(state["next"], shares(state["next"].values()), strict=True))
    for task in world.get("tasks", {}).values():
        task["active"] = chances(task["active"])
    for signal in world.get("signals", {}).values():
        signal["given"] = {key: entry(signal["kind"], given) for key, given in signal["given"].items()}
        if signal.get("complete"):
            signal["most_per_period"] = math.ceil(signal.get("most_per_period", MOST_PER_PERIOD) * off_by)
    for option in effects["options"].values():
        if "incidents" in option:
            option["incidents"] *= factor()
        for moves in option.get("rates", {}).values():
            moves.update({target: effect * factor() for target, effect in moves.items()})
    return build_model(world), build_policy(effects)


def shown(estimate: Estimate) -> str:
    return f"{estimate.mean:,.0f} ({estimate.low:,.0f} to {estimate.high:,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lone-actor")
    parser.add_argument("--policy", help="Default: the template's.")
    parser.add_argument("--caseloads", type=int, default=200)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=10_000)
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    policy = load_policy(arguments.policy or arguments.model, model)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.caseloads)
    for off_by, title in ((1, "The model is right"), (2, "True parameters off by up to a factor of two")):
        print(f"\n{title}. {len(seeds)} caseloads of {arguments.cases:,}; means with 95% intervals.\n")
        print("| Way of allocating | Harm | Intrusion | Cost | Extra harm | Extra total loss |")
        print("|---|--:|--:|--:|--:|--:|")
        for arm in policy_trial(model, policy, seeds, cases=arguments.cases, off_by=off_by):
            cells = [shown(arm.harm), shown(arm.intrusion), f"{arm.cost.mean:.0f}"]
            cells += [shown(arm.excess_harm), shown(arm.excess_loss)]
            print(f"| {arm.name.capitalize()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
