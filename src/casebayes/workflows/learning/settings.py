"""What fitting, comparing and doubting share: checking settings, cutting spells, and plain results."""

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

from casebayes.decision.policy import Policy, load_policy
from casebayes.errors import InputError
from casebayes.evidence import Reports
from casebayes.evidence.rows import date_of, day_of
from casebayes.learning.spells import ROUTINE_OPTIONS, Spells, spells_of
from casebayes.model.tomlfile import key_text
from casebayes.workflows.accuracy.results import plain
from casebayes.workflows.assessment import to_date


def listed_names(names: str | Collection[str]) -> list[str]:
    """One name, several with commas between, or a collection of either."""
    texts = [names] if isinstance(names, str) else names
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def routine_options(
    routine: str | Collection[str], policy: Policy | str | Path | None, keep_interventions: bool
) -> list[str] | None:
    """The options that change nothing, or ``None`` if none is to end a history."""
    if keep_interventions:
        return None
    if policy is None:
        return [*ROUTINE_OPTIONS, *listed_names(routine)]
    inert = [
        spelling
        for name, option in load_policy(policy).options.items()
        if all(factor == 1 for factors in option.rates.values() for factor in factors.values())
        for spelling in (name, option.label)
    ]
    return [*inert, *listed_names(routine)]


def last_date(reports: Reports, as_of: date | str | None) -> date:
    if not len(reports.rows):
        raise InputError("The reports have no rows, so there are no histories to use.")
    return date_of(reports.rows["day"].max()) if as_of is None else to_date(as_of, "as-of")


def some_spells(reports: Reports, as_of: date, routine: Collection[str] | None) -> Spells:
    spells = spells_of(reports, day_of(as_of), routine)
    if not len(spells):
        treated = " before an intervention began" if spells.left_out.interventions else ""
        raise InputError(f"There are no histories to use: by {as_of}, no case had been open{treated}.")
    return spells


def as_json(value: Any, name: str = "") -> Any:
    """As JSON's own types, with each key of the model file as TOML spells it."""
    value = plain(value)
    if name == "key":
        return key_text(*value)
    if isinstance(value, dict):
        return {
            field: as_json(item, field if isinstance(item, list) else "") for field, item in value.items()
        }
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return value.isoformat() if isinstance(value, date) else value
