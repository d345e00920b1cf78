"""The arguments that many jobs take, checked in one way."""

from datetime import date, datetime

import polars as pl

from casebayes import checks
from casebayes.errors import InputError, quote
from casebayes.model.schema import MAX_DAYS
from casebayes.tables import Column, read_table

MAX_SEED = 2**63 - 1


def to_days(days: int, argument: str, least: int = 1) -> int:
    return checks.whole(argument, days, least, MAX_DAYS)


def check_seed(seed: int) -> None:
    checks.whole("seed", seed, 0, MAX_SEED)


def check_level(level: float) -> None:
    """How much a credible interval covers."""
    checks.within("level", level, 0.5, 0.999, ", such as 0.9")


def to_date(when: date | str, purpose: str) -> date:
    """A date as a caller gave it, in any spelling that is unambiguous in a file."""
    if isinstance(when, date):
        return when.date() if isinstance(when, datetime) else when
    try:
        parsed: date = (
            read_table(pl.DataFrame({"date": [when]}), [Column("date", "date")]).frame["date"].item()
        )
    except ValueError:
        raise InputError(
            f"The {purpose} date is {quote(when)}; expected a date such as 2026-06-30."
        ) from None
    return parsed
