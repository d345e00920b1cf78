"""Taking an adopted plan apart by case, and putting together as much of it as a reader may see."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from casebayes.decision.losses import losses_of
from casebayes.decision.plan import Allocation
from casebayes.decision.plan_totals import LossShare, subtotalled
from casebayes.web.cases.models import Case
from casebayes.web.core.access import overseen_teams, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks
from casebayes.web.panel.models import AdoptedPlan, PlanEntry
from casebayes.web.panel.services.dissents import worded_dissents
from casebayes.web.panel.services.proposals import PlanningInputs

_PARTS = ("harm", "intrusion", "cost")
Item = dict[str, Any]


@dataclass(frozen=True)
class RestoredPlan:
    stored: AdoptedPlan
    plan: Allocation
    case_ids: dict[str, int]
    whole: bool
    """If not, some cases are erased or hidden: the totals cover the rest, and the what-ifs are left out."""


def visible_plans(user: User) -> QuerySet[AdoptedPlan]:
    return AdoptedPlan.objects.filter(team__in=overseen_teams(user)).select_related("team", "author")


def take_apart(inputs: PlanningInputs, plan: Allocation) -> tuple[Item, list[PlanEntry]]:
    """The figures that name no case, and an unsaved entry for each case that the plan names."""
    data, mentions = plan.to_dict(), defaultdict(list)
    lists = {name: data[name] or [] for name in ("cases", "displaced", "near_misses", "changes")}
    lists["pins"] = [{**each["pin"], "cost": each["cost"]} for each in data["pins"]]
    lists |= {f"pin:{at}": each["displaced"] for at, each in enumerate(data["pins"])}
    lists |= {f"one_more:{each['resource']}": each.pop("one_more_moves") for each in data["resources"]}
    for name, items in lists.items():
        for place, item in enumerate(items):
            mentions[item.pop("case")].append([name, place, item])

    entries, choices = [], plan.choices
    for losses in losses_of(inputs.beliefs, inputs.policies_by_name):
        case, option = inputs.cases[losses.case], choices[losses.case] or ""
        entry = PlanEntry(
            case_id=case.pk, estimate_id=case.estimate_id, option=option, mentions=mentions.pop(losses.case)
        )
        if losses.harm and losses.intrusion:
            at = list(losses.policy.options).index(option)
            entry.harm, entry.intrusion = losses.harm[at], losses.intrusion[at]
            entry.cost = losses.policy.options[option].cost
        entries.append(entry)
    for gone in chunks(list(mentions)):
        departed = Case.objects.filter(reference__in=gone).values_list("pk", "reference")
        entries += [PlanEntry(case_id=pk, mentions=mentions[reference]) for pk, reference in departed]

    kept = ("as_of", "horizon_days", "illustrative", "expected_loss", "bound", "gap", "exact", "timed_out")
    figures = {
        name: data[name] for name in (*kept, "options", "resources", "pins_cost", "models", "provenance")
    }
    return figures | {"has_previous": plan.changes is not None}, entries


def restore(user: User, stored: AdoptedPlan) -> RestoredPlan:
    cases = visible_cases(user)
    entries = stored.entries.filter(case__in=cases).order_by("pk")
    rows = list(entries.values("case", "case__reference", "case__model", "option", "mentions", *_PARTS))
    places: dict[str, dict[int, Item]] = defaultdict(dict)
    for row in rows:
        for name, place, item in row["mentions"]:
            places[name][place] = {"case": row["case__reference"], **item}

    def listed(name: str) -> list[Item]:
        return [item for _, item in sorted(places[name].items())]

    figures, whole = stored.figures, len(rows) == stored.size
    policies = {each.model_id: each.definition for each in stored.policies.order_by("model")}
    data = figures | {
        **{name: listed(name) for name in ("cases", "displaced", "near_misses")},
        "changes": listed("changes") if figures["has_previous"] else None,
        "panel": [case["case"] for case in listed("cases") if case["panel"]],
        "pins": [
            {"pin": pin, "cost": pin["cost"] if whole else None, "displaced": listed(f"pin:{at}")}
            for at, pin in sorted(places["pins"].items())
        ],
        "resources": [
            each | {"one_more_moves": listed(f"one_more:{each['resource']}")} for each in figures["resources"]
        ],
        "policies": [policy.to_dict() for policy in policies.values()],
        "adoption": None,
    }
    plan = Allocation.from_dict(data)
    plan = plan.adopt(stored.author.name, stored.adopted_on, worded_dissents(stored, cases))
    case_ids = {row["case__reference"]: row["case"] for row in rows}
    if not whole:
        shares = [
            LossShare(option, policies[row["case__model"]].options[option].uses, *(row[p] for p in _PARTS))
            for row in rows
            if (option := row["option"])
        ]
        plan = subtotalled(plan, shares)
    return RestoredPlan(stored, plan, case_ids, whole)
