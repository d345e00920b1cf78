"""The record that a learned model carries: what it was learned from, and how it did in its check."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from casebayes.model.tomlfile import Label, Probability, TomlTable

Verdict = Literal["better", "level", "failed", "too_few"]


def _iso_date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("a date such as 2026-01-31") from None


IsoDate = Annotated[str, AfterValidator(_iso_date)]
Count = Annotated[int, Field(ge=0)]


class Provenance(TomlTable):
    """The ``[learned]`` table. The check ran from ``checked_from`` to ``until``."""

    cases: Count
    records: Count
    incidents: Count
    until: IsoDate
    horizon_days: Count
    verdict: Verdict
    """Against a count of recent records: better, level, failed (worse, or like chance) or too few to tell."""
    checked_from: IsoDate | None = None
    auc: Probability | None = None
    count_auc: Probability | None = None
    expected_over_observed: Annotated[float, Field(ge=0)] | None = None
    drifted: bool = False
    fingerprint: Label = ""
    """Of the numbers as they were learned, so that the record is not claimed for others."""
