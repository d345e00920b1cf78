"""A policy's options, for the record."""

from collections.abc import Mapping
from typing import Any

from casebayes.decision.policy import build_policy
from casebayes.present.decision.words import plain_number, spaced
from casebayes.present.document import Table
from casebayes.present.text import sentence_case


def options_table(stored: Mapping[str, Any]) -> Table:
    """From the keys of a policy file."""
    policy = build_policy(stored)
    rows = [
        [
            sentence_case(option.label),
            plain_number(option.cost),
            _amounts(option.uses),
            _amounts(option.intrusion),
            "; ".join(
                f"{spaced(source)} to {spaced(target)} ×{plain_number(factor)}"
                for source, factors in option.rates.items()
                for target, factor in factors.items()
            )
            or "none",
        ]
        for option in policy.options.values()
    ]
    return Table(["Option", "Cost", "Uses", "Intrusion", "Effect on rates"], rows, (1,), policy.name)


def _amounts(amounts: Mapping[str, float]) -> str:
    return "; ".join(f"{spaced(name)} {plain_number(amount)}" for name, amount in amounts.items()) or "none"
