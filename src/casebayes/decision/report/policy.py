"""A policy's options and enquiries, in words."""

from collections.abc import Mapping
from typing import Any

from casebayes.decision.policy import Enquiry, Option, PolicyAction, build_policy
from casebayes.decision.report.wording import plain_number
from casebayes.model import Model
from casebayes.model.names import spaced
from casebayes.model.schema import DEFAULT
from casebayes.reporting.document import Table
from casebayes.reporting.text import sentence_case

Terms = list[tuple[str, list[str]]]


def options_table(stored: Mapping[str, Any]) -> Table:
    """A row for each option of a policy, which is given as the keys of its file."""
    policy = build_policy(stored)
    rows = [
        [
            sentence_case(option.label),
            " ".join(f"{name}: {'; '.join(parts)}." for name, parts in option_terms(option)),
        ]
        for option in policy.options.values()
    ]
    return Table(["Option", policy.name or "Terms"], rows)


def option_terms(option: Option, model: Model | None = None) -> Terms:
    """What an option does and costs, in words. With a ``model``, states go by their labels."""
    effects = [
        f"from {_state(source, model)} to {_state(target, model)} ×{plain_number(factor)}"
        for source, factors in option.rates.items()
        for target, factor in factors.items()
    ]
    effects += [f"all incidents ×{plain_number(option.incidents)}"] * (option.incidents != 1)
    uses = [f"{spaced(name)} {plain_number(amount)}" for name, amount in option.uses.items()]
    cost, intrusion = _prices(option, model)
    return _stated([cost, ("Uses", uses), intrusion, ("Effect on rates", effects)])


def enquiry_terms(enquiry: Enquiry, model: Model) -> Terms:
    signal = model.signals.get(enquiry.signal)
    credibility = model.default_credibility if enquiry.credibility is None else enquiry.credibility
    return _stated(
        [
            ("Finds out", [signal.label if signal else spaced(enquiry.signal.removeprefix("task:"))]),
            ("Basic check", ["always advised"] * enquiry.basic),
            ("Credibility", [plain_number(credibility)]),
            ("Covers", [f"{plain_number(enquiry.coverage)} of a period"] if enquiry.coverage < 1 else []),
            *_prices(enquiry, model),
        ]
    )


def _prices(action: PolicyAction, model: Model | None) -> Terms:
    named = {name: amount for name, amount in action.intrusion.items() if name != DEFAULT}
    parts = [f"{_state(name, model)} {plain_number(amount)}" for name, amount in named.items()]
    if DEFAULT in action.intrusion:
        parts.append(("otherwise " if named else "") + plain_number(action.intrusion[DEFAULT]))
    return [("Cost", [plain_number(action.cost)]), ("Intrusion", parts)]


def _state(name: str, model: Model | None) -> str:
    return model.states[name].label.lower() if model and name in model.states else spaced(name)


def _stated(terms: Terms) -> Terms:
    return [(name, parts) for name, parts in terms if parts]
