"""The options in force, and where a budget is why a case gets less than it would alone."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from django.db.models import Max

from casebayes.decision.policy import Policy
from casebayes.model.names import fold, spaced
from casebayes.reporting.text import sentence_case
from casebayes.web.panel.models import PlanEntry


class Shortfall(NamedTuple):
    """The plan of ``adopted_on`` gave a case one option, for want of room in a budget for a better."""

    given: str
    wanted: str
    adopted_on: date


def option_choices(policies: Iterable[Policy]) -> dict[str, str]:
    return {name: sentence_case(each.label) for policy in policies for name, each in policy.options.items()}


class OptionLabels:
    """What an option is called, however it was spelt, and even if it has left the policies."""

    def __init__(self, policies: Iterable[Policy]) -> None:
        choices = option_choices(policies)
        self._labels = {fold(key): label for name, label in choices.items() for key in (label, name)}

    def __call__(self, option: str) -> str:
        return self._labels.get(fold(option)) or sentence_case(spaced(option))


def shortfalls(case_ids: Collection[int], label: OptionLabels) -> dict[int, Shortfall]:
    """By the id of the case, from its latest plan, for as long as what that gave it is in force."""
    placed = PlanEntry.objects.filter(case__in=case_ids).exclude(option="")
    latest = PlanEntry.objects.filter(pk__in=placed.values("case").annotate(last=Max("pk")).values("last"))
    found = {}
    fields = ("case", "option", "mentions", "plan__adopted_on", "case__estimate__option")
    for case_id, option, mentions, adopted_on, in_force in latest.values_list(*fields):
        pins = [item for name, _, item in mentions if name == "pins"]
        losses = next((item["expected_loss"] for name, _, item in mentions if name == "cases"), None)
        if not losses or label(in_force or "") != label(option) or any(not pin["forbid"] for pin in pins):
            continue
        wanted = min(sorted(losses.keys() - {pin["option"] for pin in pins}), key=losses.get)
        if losses[wanted] < losses[option]:
            found[case_id] = Shortfall(label(option), label(wanted), adopted_on)
    return found
