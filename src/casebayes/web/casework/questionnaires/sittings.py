"""Saving a questionnaire's answers as reports, so that a second sitting does not double the first."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from casebayes.assessment.report.labels import shares_in
from casebayes.errors import InputError
from casebayes.model import Model
from casebayes.web.cases.models import Case, Handling, Report
from casebayes.web.cases.services.reports import add_rows, correct_report
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import User

DAYS_BETWEEN_SITTINGS = 14
_REASON = "Added to at a later sitting of the questionnaire."


@dataclass
class Sitting:
    """What became of the answers. Those that ``contradicted`` an earlier sitting are among the ``added``."""

    added: int = 0
    completed: int = 0
    repeated: int = 0
    contradicted: int = 0


def save_answers(user: User, case: Case, values: Mapping[str, str], **columns: object) -> Sitting:
    """Add a report for each signal answered, unless the user has just given that answer from that source.

    An answer that differs never withdraws the earlier one, which may be the warning that matters.
    """
    if not values:
        raise InputError("Every answer is “Not known”, so there is nothing to record.")
    rows = pl.DataFrame(
        [
            {"case": case.reference, "signal": signal, "value": value, **columns}
            for signal, value in values.items()
        ]
    )
    model, sitting, new = live_version(case.model_id).definition, Sitting(), []
    for row in check_rows(user, rows).frame.iter_rows(named=True):
        earlier = _earlier_answers(user, model, row)
        agreeing = ((each, value) for each in earlier if (value := _joined(model, each, row["value"])))
        if (found := next(agreeing, None)) is None:
            new.append(row["signal"])
            sitting.added += 1
            sitting.contradicted += bool(earlier)
        elif changes := _additions(*found, row):
            correct_report(user, found[0], _REASON, **changes)
            sitting.completed += 1
        else:
            sitting.repeated += 1
    if new:
        add_rows(user, rows.filter(pl.col("signal").is_in(new)))
    return sitting


def _earlier_answers(user: User, model: Model, row: Mapping[str, Any]) -> list[Report]:
    """The user's own, from the same source. On another day, only a standing fact is the same news."""
    days = min(DAYS_BETWEEN_SITTINGS, max(model.signals[row["signal"]].once_per_days - 1, 0))
    held = Report.objects.filter(
        case=row["case_id"],
        signal=row["signal"],
        date__range=(row["date"] - timedelta(days), row["date"]),
        withdrawn=None,
    )
    source = (user.pk, row["grade"] or "", (row["origin"] or "").casefold())
    newest_first = list(held.order_by("-date", "-pk"))
    # Going back to an answer after another was given is news too.
    return [
        each
        for each in newest_first
        if each.date == newest_first[0].date
        and (each.author_id, each.grade, each.origin.casefold()) == source
    ]


def _joined(model: Model, earlier: Report, value: str) -> str | None:
    """The value that says both, if they agree. Each sitting may answer one of a lookup's two questions."""
    if not (lookup := model.signals[earlier.signal].lookup):
        return value if value == earlier.value else None
    parts: list[str] = []
    for axis in (lookup.rows, lookup.columns):
        said = {
            " ".join(word for word in each.split() if shares_in(word).keys() <= set(axis))
            for each in (earlier.value, value)
        } - {""}
        if len(said) > 1:
            return None
        parts += said
    joined = " ".join(parts)
    # A report may instead give the table's own category, which is on neither axis.
    return joined if set(earlier.value.split()) <= set(joined.split()) else None


def _additions(earlier: Report, value: str, row: Mapping[str, Any]) -> dict[str, object]:
    """What a repeated answer adds to its report. Its handling is never loosened."""
    changes: dict[str, object] = {}
    if set(value.split()) != set(earlier.value.split()):
        changes["value"] = value
    if row["note"] and row["note"] not in earlier.note:
        changes["note"] = f"{earlier.note}\n\n{row['note']}".strip()
    if row["handling"] == Handling.CONDITIONS != earlier.handling:
        changes["handling"] = Handling.CONDITIONS.value
    return changes
