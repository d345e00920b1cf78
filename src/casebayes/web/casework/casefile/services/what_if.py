"""What a case's figure would be with its rows changed. Nothing here is saved."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from django.db.models import QuerySet

from casebayes.assessment.findings import CaseResult
from casebayes.model import Model
from casebayes.reporting.quantities import multiple
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.assessment import assess_case, assess_rows

DUPLICATES_WITHIN = timedelta(days=14)


@dataclass(frozen=True)
class Supposed:
    """A case's result ``now``, and ``then``, with the changes."""

    model: Model
    horizon: int
    now: CaseResult
    then: CaseResult

    @property
    def times(self) -> str:
        """Such as "×3.2"; empty where the two cannot be compared, as when only one allows for custody."""
        if self.now.is_held != self.then.is_held:
            return ""
        if self.now.is_held:
            return f"{multiple(self.then.ranking_risk, self.now.ranking_risk)} at large"
        return multiple(self.then.risk or 0, self.now.risk or 0)

    @property
    def is_unchanged(self) -> bool:
        return (self.now.risk, self.now.risk_at_large) == (self.then.risk, self.then.risk_at_large)

    @property
    def states(self) -> list[tuple[str, float | None, float | None]]:
        return [
            (state.label, self.now.states.get(name), self.then.states.get(name))
            for name, state in self.model.states.items()
            if self.now.states.get(name) or self.then.states.get(name)
        ]


def suppose(
    case: Case,
    *,
    without: Collection[int] = (),
    grades: Mapping[int, str] | None = None,
    rows: Sequence[Mapping[str, object]] = (),
    document_id: int | None = None,
) -> Supposed:
    """Leave out some reports and regrade others, by their ids, and add ``rows`` as if entered now.

    ``document_id`` is that of the document that the rows were read in, or 0 if it is not saved yet.
    """
    assessed = assess_case(case)
    today, frame, sequence = assessed.assessment.as_of, assessed.frame, pl.col("sequence")
    changed = frame.filter(~sequence.is_in(list(without)))
    if grades:
        changed = changed.with_columns(
            grade=sequence.replace_strict(grades, default=pl.col("grade"), return_dtype=pl.String),
            # A row's own credibility would win over its new grade.
            credibility=pl.when(~sequence.is_in(list(grades))).then("credibility"),
        )
    numbered = dict(enumerate(rows, frame["sequence"][-1] + 1))
    added = [
        {**row, "case": case.reference, "recorded": today, "sequence": number}
        for number, row in numbered.items()
    ]
    changed = pl.concat([changed, pl.DataFrame(added, schema=frame.schema)])
    nothing = CaseResult(case.reference, error="no row is left")
    then, unsaved = nothing, dict.fromkeys(numbered, document_id)
    if len(changed):
        then = next(iter(assess_rows(changed, assessed.version, today, unsaved=unsaved)), nothing)
    return Supposed(assessed.version.definition, assessed.assessment.horizon, assessed.result, then)


def likely_duplicates(case: Case, signal: str, value: str, near: date) -> QuerySet[Report]:
    """The standing reports that a new one may only be retelling."""
    span = (max(near, date.min + DUPLICATES_WITHIN) - DUPLICATES_WITHIN, near + DUPLICATES_WITHIN)
    alike = case.reports.filter(signal=signal, value=value, withdrawn=None, date__range=span)
    return alike.order_by("-date", "-pk")
