"""A policy's options, for the record."""

from collections.abc import Mapping
from typing import Any

from casebayes.decision.policy import Option, build_policy
from casebayes.present.decision.words import plain_number, spaced
from casebayes.present.document import Table
from casebayes.present.text import sentence_case


def options_table(stored: Mapping[str, Any]) -> Table:
    """From the keys of a policy file."""
    policy = build_policy(stored)
    rows = [[sentence_case(option.label), _terms(option)] for option in policy.options.values()]
    return Table(["Option", policy.name or "Terms"], rows)


def _terms(option: Option) -> str:
    effects = [
        f"{spaced(source)} to {spaced(target)} ×{plain_number(factor)}"
        for source, factors in option.rates.items()
        for target, factor in factors.items()
    ]
    terms = {
        "Cost": [plain_number(option.cost)],
        "Uses": _amounts(option.uses),
        "Intrusion": _amounts(option.intrusion),
        "Effect on rates": effects,
    }
    return " ".join(f"{name}: {'; '.join(parts)}." for name, parts in terms.items() if parts)


def _amounts(amounts: Mapping[str, float]) -> list[str]:
    return [f"{spaced(name)} {plain_number(amount)}" for name, amount in amounts.items()]
