"""Asking the library about one stored case. Nothing here is saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from django.conf import settings
from django.utils import timezone

from casebayes.assessment.assess import Assessment, assess
from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import CaseResult
from casebayes.errors import InputError
from casebayes.evidence import read_reports
from casebayes.model import load_model, template_names
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.cases.services.repeats import tell_repeats_apart
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version


class UnreadableRowsError(InputError):
    """The library refuses stored rows, so their case has no figure."""


@dataclass(frozen=True)
class CaseAssessment:
    """The library's assessment of a case, with the rows and the model version behind it."""

    case: Case
    version: ModelVersion
    frame: pl.DataFrame
    assessment: Assessment

    @property
    def result(self) -> CaseResult:
        return self.assessment[self.case.reference]

    def explain(self, since: date | None = None, *, interval: bool = True) -> Explanation:
        return self.assessment.explain(self.case.reference, since, interval=interval)


def assess_case(case: Case, known_on: date | None = None) -> CaseAssessment:
    """A case today, or as it was known at the end of a past day, under that day's model version.

    Today's figure for a closed case is what it would be if reopened; ``case.estimate`` is that at closure.
    """
    if known_on and known_on > timezone.localdate():
        raise InputError(f"{known_on} has not come yet; expected today or an earlier date.")
    version, frame = live_version(case.model_id, known_on), rows_frame(case, known_on)
    assessment = assess_rows(frame, version, known_on or timezone.localdate(), known_on)
    if case.reference not in assessment:
        raise InputError(f"Nothing was known about this case on {known_on}.")
    return CaseAssessment(case, version, frame, assessment)


def warm_up() -> None:
    """Explain a made-up case, which calls on every part of the engine that a case's page does."""
    model, today = load_model(template_names()[0]), timezone.localdate()
    signal = next(name for name, each in model.signals.items() if each.kind == "binary")
    row = {"case": "made up", "date": today - timedelta(days=30), "signal": signal, "value": "yes"}
    assess(pl.DataFrame([row]), model, as_of=today).explain("made up").summary()


def assess_rows(
    frame: pl.DataFrame,
    version: ModelVersion,
    as_of: date,
    known_on: date | None = None,
    unsaved: Mapping[int, int | None] | None = None,
) -> Assessment:
    """Assess a table of reports, stored or hypothetical, at the app's horizon.

    ``unsaved`` is as for ``tell_repeats_apart``.
    """
    horizon = settings.HORIZON_DAYS
    try:
        reports = read_reports(frame, version.definition)
        tell_repeats_apart(reports, unsaved)
        return assess(reports, version.definition, as_of=as_of, known_at=known_on, horizon=horizon)
    except InputError as error:
        if error.faults and error.faults[0].row:
            raise UnreadableRowsError(error.summary, error.faults, error.total) from error
        raise
