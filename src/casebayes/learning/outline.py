"""A model with a log's names and settings but no numbers yet, under which the log can be read."""

from collections.abc import Collection
from typing import Any

import numpy as np

from casebayes.errors import InputError, first_few, quote
from casebayes.evidence import Reports
from casebayes.evidence.rows import Kind, period_of
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import owners
from casebayes.learning.kinds import Survey, chosen, named
from casebayes.model import Model, build_model, load_model
from casebayes.model.checks import least_cap
from casebayes.model.schema import DAYS_PER_YEAR, DEFAULT, MAX_EVENTS_PER_PERIOD, MOST_PER_PERIOD

PERIODS = (28, 14, 7)
UNGRADED = 0.9
"""The credibility of a record in a log that grades none."""
CUSTODY = "custody"
_PERIODS_PER_HORIZON = 3
_ORDINARY_SHARE = 0.99


def outline(found: Survey, incidents: Collection[str], restraints: Collection[str]) -> Model:
    if found.reserved:
        raise InputError(
            f"{found.name} has kinds of record that casebayes reserves for rows about an existing model: "
            f"{first_few(map(quote, found.reserved), 3)}. If they are your own words, rename them, with no "
            "colon. Otherwise remove their rows, or start from that model as a template."
        )
    kinds, circumstances = named(found.kinds), named(found.circumstances)
    incidents = chosen(incidents, kinds, "incident", "kind of record")
    held = {CUSTODY, *chosen(restraints, circumstances, "restraint", "circumstance")}
    event = {"kind": "event", "complete": True, "given": {DEFAULT: 1.0}}
    predicted = first_few([f"“{label}”" for key, label in kinds.items() if key in incidents], 5)
    keys = {
        "format": 2,
        "name": "Learned model",
        "description": f"Predicts {predicted}, from the records in a unit’s own log.",
        "period_days": PERIODS[0],
        **_grading(found),
        "states": {"any": {"prior": 1.0}},
        "signals": {
            key: {"label": label, **event, "incident": key in incidents} for key, label in kinds.items()
        },
        "circumstances": {
            key: {"label": label, "restrains": key in held} for key, label in circumstances.items()
        },
    }
    return build_model(keys, found.name)


def _grading(found: Survey) -> dict[str, Any]:
    """The templates' schemes are known. Any other grade counts as an ordinary record."""
    standard = load_model("targeted-violence")
    known = {text: name for text in found.grades if (name := Vocabulary.of(standard).grade(text))}
    seen = found.credibilities + [
        standard.grades[known[text]] for text in found.grades.elements() if text in known
    ]
    ordinary = max(round(float(np.median(seen)), 2), 0.1) if seen else UNGRADED
    own = {text.casefold(): text for text in found.grades if text not in known}
    grades = (standard.grades if known else {}) | dict.fromkeys(own.values(), ordinary)
    return {"default_credibility": ordinary, "grades": grades}


def paced(reports: Reports, horizon: int) -> Model:
    """The outline with a period and caps that suit how often the log's records come.

    The period is the longest that is short beside both the horizon and the usual gap between records.
    """
    is_record = (reports.rows["kind"] == Kind.REPORT) & (reports.rows["value"] > 0)
    rows, case = reports.rows[is_record], owners(reports.offsets)[is_record]
    gaps = np.diff(rows["day"])[np.diff(case) == 0]
    longest = min(horizon / _PERIODS_PER_HORIZON, np.median(gaps[gaps > 0]) if gaps.any() else np.inf)
    period_days = next((days for days in PERIODS if days <= longest), PERIODS[-1])

    keys: dict[str, Any] = reports.model.to_dict() | {"period_days": period_days}
    period = period_of(rows["day"].astype(np.int64), period_days)
    for channel, signal in enumerate(keys["signals"].values()):
        own = rows["target"] == channel
        _, cell = np.unique((case[own] << 32) + period[own], return_inverse=True)
        busy = np.quantile(np.bincount(cell, rows["value"][own], 1), _ORDINARY_SHARE, method="lower")
        # Bursts are cut short, since they are often one event written down several times.
        cap = least_cap(busy * DAYS_PER_YEAR / period_days, period_days) if busy > MOST_PER_PERIOD else 0
        signal["most_per_period"] = min(max(cap, MOST_PER_PERIOD), MAX_EVENTS_PER_PERIOD)
    return build_model(keys)
