"""Arguments that fits, comparisons and backtests share, and their results as JSON."""

from collections.abc import Collection
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from casebayes.assessment.arguments import to_date
from casebayes.decision.policy import Policy, load_policy
from casebayes.errors import InputError
from casebayes.evidence import Reports
from casebayes.evidence.follow_up import ROUTINE_OPTIONS
from casebayes.evidence.later_rows import count_later_rows, dates_followed
from casebayes.frontends.params import listed_names
from casebayes.model.tomlfile import key_text
from casebayes.parts import Parts
from casebayes.reporting.result import plain
from casebayes.tables.outliers import last_followed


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
        if option.incidents == 1
        and all(factor == 1 for factors in option.rates.values() for factor in factors.values())
        for spelling in (name, option.label)
    ]
    return [*inert, *listed_names(routine)]


def end_of_follow_up(parts: Parts[Reports], as_of: date | str | None) -> tuple[date, int]:
    """The day given, or else the latest date, and how many rows it leaves out.

    Dates that cannot be meant are refused.
    """
    if as_of is not None:
        given = to_date(as_of, "as-of")
        return given, sum(parts.map(partial(count_later_rows, as_of=given)))
    dated = pl.concat(parts.map(dates_followed))
    if dated.is_empty():
        raise InputError("The reports have no rows, so there are no histories to use.")
    return last_followed(dated), 0


def as_json(value: Any, name: str = "") -> Any:
    """A value in JSON's own types, with each key of the model file as TOML spells it."""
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
