import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Case, Decision, Estimate
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.jobs.models import Job, JobFile
from tests.web.factories import days_ago

SCORES = b"tool;harm;area\n1;0;<b>N\n2;0;S\n2;1;<b>N\n3;1;S\n"


@pytest.fixture
def audit(client_for, run_jobs, monkeypatch):
    """The job that a form leads to. Drawing the charts is slow, and is left to the browser test."""
    from casebayes.web.modelling.accuracy import downloads, tasks

    monkeypatch.setattr(tasks, "FORMATS", {"json": downloads.FORMATS["json"]})

    def post(user, page, **data):
        sent = {k: SimpleUploadedFile("Zoe.csv", v) if isinstance(v, bytes) else v for k, v in data.items()}
        response = client_for(user).post(reverse(f"accuracy:{page}"), {"run": "yes", **sent})
        run_jobs()
        return Job.objects.get(pk=response.context["job"].pk) if response.status_code == 200 else response

    return post


def figures(job):
    assert job.state == "done", job.error
    return json.loads(bytes(job.files.get(name="audit.json").data))


def test_a_file_is_audited_and_then_gone(unit, audit, client_for):
    choices = {"file": SCORES, "score": "tool", "outcome": "harm", "group": "area"}
    job = audit(unit.auditor, "audit-file", **choices)
    assert (figures(job)["auc"], sorted(figures(job)["groups"])) == (0.875, ["<b>N", "S"])
    assert not JobFile.objects.filter(is_input=True).exists()
    url = reverse("accuracy:report", args=[job.pk])
    page = client_for(unit.auditor).get(url).text
    assert "&lt;b&gt;N" in page
    assert "<b>N" not in page
    assert client_for(unit.supervisor).get(url).status_code == 404
    assert figures(audit(unit.supervisor, "audit-file", **choices))["groups"] == {}


def test_advice_names_the_pages_questions(unit, audit):
    job = audit(unit.supervisor, "audit-file", file=SCORES, score="area", outcome="harm")
    assert "“Ratings in words”" in job.error


@pytest.fixture
def past(unit):
    """``past(risk)`` is a case opened 200 days ago, whose estimate 30 days on was ``risk``."""

    def make(risk, **fields):
        case = unit.open_case(opened_on=days_ago(200), recorded=days_ago(200), **fields)
        # The last is about an earlier date, but was not known then.
        for stored, as_of, given in [(200, 200, 0.5), (180, 180, risk), (160, 175, 0.99)]:
            Estimate.objects.create(
                case=case,
                version=case.estimate.version,
                horizon=90,
                as_of=days_ago(as_of),
                created_at=timezone.now() - timedelta(days=stored),
                risk=given,
            )
        return case

    return make


def test_estimates_are_judged_as_given_over_the_users_cases(unit, audit, past):
    incident = unit.model.versions.get().definition.incident_states[0]
    hit, quiet, decided, closed = past(0.3), past(0.1), past(0.2), past(0.2)
    hidden = past(0.6, team=unit.other_team, owner=unit.outsider)
    unit.open_case()
    unit.add_report(hit, "incident", incident, days_ago(100))
    Decision.objects.create(
        case=decided, author=unit.supervisor, created_at=timezone.now() - timedelta(days=150)
    )
    unit.close_case(closed, "Moved away.", days_ago(120))

    found = figures(audit(unit.supervisor, "audit-estimates", unnamed_decisions="on"))
    assert (found["auc"], found["people"], found["predicted_rate"]) == pytest.approx((1, 2, 0.2))
    counts = {"cases": 5, "judged": 2, "intervened": 1, "cut_short": 1, "too_recent": 1}
    assert found["selection"].items() >= counts.items()
    assert hidden.pk not in Entry.objects.get(action="audit.estimates").details["cases"]
    assert figures(audit(unit.supervisor, "audit-estimates"))["selection"]["intervened"] == 0

    groups = (
        f"Reference,Group\n{hit.reference.lower()},Plum\n{quiet.reference},Plum\n{hidden.reference},Pear\n"
    )
    found = figures(audit(unit.auditor, "audit-estimates", groups=groups.encode()))
    assert {name: group["people"] for name, group in found["groups"].items()} == {"Plum": 2, "Pear": 1}
    assert not JobFile.objects.filter(is_input=True).exists()
    assert audit(unit.supervisor, "audit-estimates", groups=groups.encode()).status_code == 403
    twice = f"{groups}{quiet.reference},Pear\n".encode()
    assert "two groups" in audit(unit.auditor, "audit-estimates", groups=twice).error


def test_a_report_is_withheld_once_a_case_in_its_totals_is_hidden(unit, audit, past, client_for):
    hit, quiet, client = past(0.3), past(0.1), client_for(unit.supervisor)
    unit.add_report(hit, "incident", unit.model.versions.get().definition.incident_states[0], days_ago(100))
    job = audit(unit.supervisor, "audit-estimates")
    download = reverse("jobs:download", args=[job.pk, job.files.get(name="audit.json").pk])
    assert "Download audit.json" in client.get(job.result["url"]).text
    Case.objects.filter(pk=quiet.pk).update(team=unit.other_team)
    for url in (job.result["url"], download):
        page = client.get(url, follow=True).text
        assert ("may no longer see" in page, "Download" in page) == (True, False)


def test_a_new_unit_is_told_that_there_is_nothing_to_judge(unit, audit):
    assert "nothing to judge yet" in audit(unit.auditor, "audit-estimates").error


def test_an_incident_event_is_an_outcome(unit, audit, past, examples):
    version = add_version(None, "lives", (examples / "lives.toml").read_text())
    Activation.objects.create(version=version, date=days_ago(1000))
    for risk, signal, value in [(0.3, "assault", ""), (0.2, "assault", "0"), (0.1, "order_breached", "yes")]:
        unit.add_report(past(risk, model=version.model), signal, value, days_ago(100))
    found = figures(audit(unit.supervisor, "audit-estimates"))
    assert (found["people"], found["with_outcome"], found["auc"]) == (3, 1, 1)


def test_time_is_split_by_year_unless_asked(unit, audit):
    dated = b"tool,harm,day\n1,0,2024-01-15\n2,1,2024-08-15\n1,0,2025-01-15\n2,1,2025-08-15\n"
    choices = {"file": dated, "score": "tool", "outcome": "harm", "date": "day"}
    assert list(figures(audit(unit.auditor, "audit-file", **choices))["periods"]) == ["2024", "2025"]
    assert len(figures(audit(unit.auditor, "audit-file", **choices, period="quarter"))["periods"]) == 4
