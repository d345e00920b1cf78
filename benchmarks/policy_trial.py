"""Compare ways of sharing the same budgets on simulated caseloads. This is not field evidence.

python benchmarks/policy_trial.py [--model TEMPLATE] [--caseloads N] [--first-seed S]
"""

import argparse

from casebayes import load_model, load_policy
from casebayes.decision.policy_trial import Estimate, policy_trial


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
