"""Audits as jobs. An uploaded file goes when its job ends, and the report a day later."""

from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from casebayes.accuracy.audits.audit import audit
from casebayes.reporting.result import Result
from casebayes.tables import Upload
from casebayes.validation.track_record import track_record
from casebayes.web.core.access import AUDITORS, MODELLERS, SUPERVISORS, visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.queue import Run, task
from casebayes.web.core.site.reading import read_options, reading_fields
from casebayes.web.modelling.accuracy.downloads import FORMATS
from casebayes.web.modelling.accuracy.track_record import events_of, looks_at, with_groups

ESTIMATE_AUDITORS = SUPERVISORS | AUDITORS
FILE_AUDITORS = ESTIMATE_AUDITORS | MODELLERS
PAGE = "page"


@task("audit.file")
def audit_file(run: Run, levels: str = "", **choices: Any) -> dict[str, str]:
    (AUDITORS if choices.get("group") else FILE_AUDITORS).require(run.user)
    options = read_options({name: choices.pop(name, None) for name in reading_fields()})
    run.progress(0.1, "Working out the figures")
    file = Upload("your file", run.read("scores"))
    found = audit(file, levels=levels.split(",") if levels else (), options=options, **choices)
    record(run.user, "audit.file", job=run.job, by_group=bool(choices.get("group")))
    return _publish(run, found)


@task("audit.estimates")
def audit_estimates(
    run: Run, after: int, unnamed_decisions: bool, by_group: bool, model: str = "", **choices: Any
) -> dict[str, Any]:
    (AUDITORS if by_group else ESTIMATE_AUDITORS).require(run.user)
    cases = visible_cases(run.user).filter(**({"model": model} if model else {}))
    run.progress(0.1, "Reading the estimates")
    looks = looks_at(cases, after)
    case_ids = looks["case"].to_list()
    record(run.user, "audit.estimates", case_ids, job=run.job, by_group=by_group)
    if by_group:
        looks = with_groups(looks, cases, Upload("The file of groups", run.read("groups")))
    events = events_of(cases, unnamed_decisions)
    found = track_record(looks, events, timezone.localdate(), settings.HORIZON_DAYS, after, **choices)
    return {**_publish(run, found), "cases": case_ids}


def _publish(run: Run, found: Result) -> dict[str, str]:
    run.write(PAGE, render_to_string("accuracy/findings.html", {"report": found.to_document()}).encode())
    for done, (ending, make) in enumerate(FORMATS.items()):
        run.progress(0.4 + 0.2 * done, "Drawing the report")
        run.write(f"audit.{ending}", make(found))
    return {"url": reverse("accuracy:report", args=[run.job.pk])}
