"""Time the allocation beside scipy.optimize.milp in one run, and time a pin and the landscape.

Run: python benchmarks/allocation.py [--cases N] [--cap SECONDS]
"""

import argparse
import multiprocessing
import time

import common
import numpy as np
from scipy import optimize, sparse

import casebayes
from casebayes.decision.inputs import open_cases
from casebayes.decision.losses import losses_of
from casebayes.decision.policy import build_policy
from casebayes.decision.search import solve

TARGET_GAP = 5e-4


def timed(job, repeats=1):
    answer, took = common.timed(job, repeats)
    return answer, f"{took.wall:.3g} s ({took.cpu:.3g} s of CPU)", took


def with_milp(loss: np.ndarray, uses: np.ndarray, budgets: np.ndarray, presolve: bool, cap: float) -> tuple:
    """The first option uses nothing, so it is left implicit, as are options that save nothing."""
    extra = loss[1:] - loss[0]
    option, case = np.nonzero(extra < 0)
    one_each = sparse.csr_array((np.ones(len(case)), (case, np.arange(len(case)))))
    rows = sparse.vstack([one_each, sparse.csr_array(uses[:, 1:][:, option])])
    limits = np.concatenate([np.ones(one_each.shape[0]), budgets])
    costs, base = extra[option, case], loss[0].sum()
    # A fixed variable carries the constant, so that its gap is a share of the same total as ours.
    found, words, seconds = timed(
        lambda: optimize.milp(
            np.append(costs, base),
            integrality=np.append(np.ones(len(costs)), 0),
            bounds=optimize.Bounds(np.append(np.zeros(len(costs)), 1), 1),
            constraints=optimize.LinearConstraint(
                sparse.hstack([rows, sparse.csr_array((len(limits), 1))]), ub=limits
            ),
            options={"presolve": presolve, "mip_rel_gap": TARGET_GAP, "time_limit": cap},
        )
    )
    return found.fun, found.mip_gap, words, seconds


def side_by_side(name: str, loss: np.ndarray, uses: np.ndarray, budgets: np.ndarray, cap: float) -> None:
    ours, words, seconds = timed(lambda: solve(loss, uses, budgets, time.perf_counter() + 10), 3)
    print(f"{name}\n  search: {words}, loss {ours.loss:,.2f}, proven gap {1 - ours.bound / ours.loss:.1e}")
    for presolve in (False, True):
        # HiGHS may overrun its own limit, so it gets a process that can be ended.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            job = pool.apply_async(with_milp, (loss, uses, budgets, presolve, cap))
            try:
                total, gap, words, theirs = job.get(cap + 5)
            except multiprocessing.TimeoutError:
                print(f"  milp, presolve {presolve}: stopped after {cap + 5:g} s with no answer")
                continue
        found = "no plan" if total is None else f"loss {total:,.2f}, gap {gap:.1e}"
        print(f"  milp, presolve {presolve}: {words}, {found}; {theirs[1] / seconds[1]:,.0f} times our CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--cap", type=float, default=20, help="Seconds allowed to milp in each run.")
    arguments = parser.parse_args()
    size, model = arguments.cases, casebayes.load_model("lone-actor")
    drawn = casebayes.simulate(model, 2 * size, 182, seed=1, as_of="2026-06-28", rate=0.05, stagger_days=150)
    everyone = open_cases(casebayes.assess(drawn.reports, model, as_of=drawn.as_of))
    cases = everyone[:size]

    tables = casebayes.load_policy("lone-actor").to_dict()
    del (
        tables["resources"]["support_places"],
        tables["options"]["voluntary_support"]["uses"]["support_places"],
    )
    policy = build_policy(tables)

    def budgets(count: int) -> dict[str, float]:
        return {"analyst_hours": count // 10, "investigators": count // 1000}

    weighed, options = losses_of(cases, {model.name: policy}), policy.options.values()
    loss = np.array([np.add(case.harm, case.intrusion) for case in weighed]) + [o.cost for o in options]
    uses = np.array([[option.uses.get(name, 0) for option in options] for name in policy.resources])
    limits = np.array(list(budgets(size).values()), float)
    side_by_side(
        f"{size:,} simulated cases, 4 options, 2 budgets", loss.T.copy(), uses, limits, arguments.cap
    )

    luck = np.random.default_rng(1)
    left = np.array([[1], [0.8], [0.55], [0.25]]) ** luck.uniform(0.5, 1.5, (4, size))
    contested = luck.lognormal(2, 1.2, size) * left + np.array([[0], [0.3], [1], [3]])
    heavy = np.array([[0, 2, 7, 15.0], [0, 0, 1, 3]])
    name = f"{size:,} random cases, nearly all worth helping"
    side_by_side(name, contested, heavy, np.array([2.5, 0.3]) * size + 1, arguments.cap)

    for what_ifs in (False, True):
        plan, words, _ = timed(
            lambda all_=what_ifs: casebayes.allocate(cases, policy, budgets=budgets(size), what_ifs=all_), 3
        )
        print(f"allocate() from {size:,} beliefs, what_ifs={what_ifs}: {words}, gap {plan.gap:.1e}")
    few, pins = everyone[:3000], [casebayes.Pin(everyone[0].case, "investigate", "Benchmark")]
    plan, words, _ = timed(
        lambda: casebayes.allocate(few, policy, budgets=budgets(3000), pins=pins, what_ifs=False), 3
    )
    print(f"A pin on {len(few):,} cases, with its cost and {len(plan.displaced)} displaced: {words}")
    areas = {case.case: f"Area {number % 40}" for number, case in enumerate(everyone)}
    _, words, _ = timed(lambda: casebayes.landscape(everyone, areas=areas, inflow=100), 2)
    print(f"landscape() of {len(everyone):,} beliefs in 40 areas, with its forecast: {words}")


if __name__ == "__main__":
    main()
