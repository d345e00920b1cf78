"""The estimates that the app would have stored, had it been running all along."""

from collections.abc import Iterator, Sequence

from django.conf import settings

from casebayes.assessment.assess import assess
from casebayes.decision.inputs import open_cases
from casebayes.evidence import read_reports
from casebayes.web.cases.models import Case, Estimate
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.database import insert_objects
from casebayes.web.demo.dates import days_ago, morning_of

# Weekly of late and four-weekly before, so that the demo starts quickly.
_DAYS_AGO = (*range(728, 56, -28), *range(56, 0, -7))


def write_estimates(cases: Sequence[Case]) -> None:
    for model_id in sorted({case.model_id for case in cases}):
        alike = [case for case in cases if case.model_id == model_id]
        insert_objects(list(_as_given(model_id, alike)))
    refresh(Case.objects.filter(pk__in=[case.pk for case in cases]))


def _as_given(model_id: int, cases: Sequence[Case]) -> Iterator[Estimate]:
    version, horizon = live_version(model_id), settings.HORIZON_DAYS
    reports = read_reports(frame_for({case.pk: str(case.pk) for case in cases}), version.definition)
    first = min(case.opened_on for case in cases)
    for day in (day for ago in _DAYS_AGO if (day := days_ago(ago)) >= first):
        assessment = assess(reports, version.definition, as_of=day, known_at=day, horizon=horizon)
        beliefs = {case.case: case for case in open_cases(assessment)}
        for result in assessment:
            if not result.closed:
                yield Estimate(
                    case_id=int(result.case),
                    version=version,
                    as_of=day,
                    horizon=horizon,
                    created_at=morning_of(day),
                    **Estimate.figures_of(result),
                    **Estimate.belief_of(beliefs[result.case]),
                )
