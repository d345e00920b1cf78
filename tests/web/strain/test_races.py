"""Someone else acts during a request: before each of its queries in turn, outside its transactions."""

from contextlib import contextmanager
from itertools import count

import pytest
from django.db import OperationalError, connection, transaction

from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services import estimates
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from tests.web.api.test_api import NEW_CASE, post, report
from tests.web.factories import bearer, days_ago
from tests.web.intake.imports.importer import Importer


def between_transactions(act):
    """A context in which ``act`` runs before each query that another user's change could precede."""
    depth = len(connection.atomic_blocks)

    def interrupt(execute, sql, *arguments):
        if len(connection.atomic_blocks) == depth and not sql.startswith(("RELEASE", "ROLLBACK")):
            act()
        return execute(sql, *arguments)

    return connection.execute_wrapper(interrupt)


@contextmanager
def before_query(number, act):
    """Yields a list that is filled once ``act`` has run."""
    queries, ran = count(), []

    def act_in_turn():
        if next(queries) == number:
            ran.append(True)
            act()

    with between_transactions(act_in_turn):
        yield ran


def interleavings(request, act):
    """The outcome of each, with the database as it left it. Each is then rolled back."""
    for number in count():
        with transaction.atomic():
            with before_query(number, act) as ran:
                outcome = request()
            if ran:
                yield outcome
            transaction.set_rollback(True)
        if not ran:
            assert number > 2
            return


def visits(case):
    return Report.objects.filter(case=case, signal="venue_visit", withdrawn=None).count()


@pytest.mark.slow
@pytest.mark.parametrize("way", ["api", "page", "import"])
def test_reports_sent_during_a_merge_reach_the_case_that_carries_on(unit, case, client_for, run_jobs, way):
    twin, api = unit.open_case(), bearer(unit.analyst)
    importer = Importer(client_for(unit.supervisor), run_jobs)
    importer.send(f"case,date,signal,value\n{twin},{days_ago(1)},venue_visit,yes")
    send = {
        "api": lambda: post(api, report(twin)),
        "page": lambda: unit.add_report(twin),
        "import": lambda: importer.client.post(importer.url, confirmation) and run_jobs(),
    }[way]
    confirmation = {field.name: field.value() or "" for field in importer.page.context["form"]}
    confirmation["confirm"] = ""
    for _ in interleavings(send, lambda: merge_cases(unit.supervisor, case, twin, "One person.")):
        assert visits(case) == 1


@pytest.mark.slow
def test_a_post_during_an_erasure_is_answered(unit, case):
    api = bearer(unit.analyst)
    for response in interleavings(lambda: post(api, report(case)), lambda: erase(unit, case)):
        assert response.status_code == 200
        assert not Report.with_staged.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/cases/",
        "/cases/{}/",
        "/cases/{}/timeline/",
        "/api/cases",
        "/api/cases/{}",
        "/api/cases/{}/explanation",
    ],
)
def test_a_read_during_an_erasure_is_answered(unit, case, client_for, path):
    unit.add_report(case)
    estimates.invalidate(Case.objects.all())
    client = client_for(unit.analyst)
    for response in interleavings(lambda: client.get(path.format(case.pk)), lambda: erase(unit, case)):
        assert response.status_code in ((200, 404) if "{}" in path else (200,))


def erase(unit, case):
    delete_cases(unit.supervisor, [Case.objects.get(pk=case.pk)], Ground.MISTAKE)


def test_what_was_stored_is_acknowledged_though_the_disk_then_fills(unit, case, monkeypatch):
    def full(_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(estimates, "_store", full)
    api = bearer(unit.analyst)
    assert post(api, report(case)).json()["added"] == visits(case) == 1
    assert api.post("/api/cases", NEW_CASE).status_code == 201
    monkeypatch.undo()
    assert api.get(f"/api/cases/{case.pk}").json()["estimate"]["risk"] > case.risk
