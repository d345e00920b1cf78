"""Matching a name, Today, the caseload and an import, among 40,000 fictional cases.

Run it as it is for SQLite, or through ``.ci/with-postgres``. The argument is the reports per case.
"""

import os
import random
import statistics
import sys
import time
from datetime import date, timedelta
from tempfile import TemporaryDirectory

CASES = 40_000
SYLLABLES = [start + end for start in "bdkmsw" for end in ("a", "el", "ín", "or", "ü")]


def word(draw):
    return "".join(draw.choices(SYLLABLES, k=draw.randint(2, 4))).title()


def measure(label, job, repeats=20):
    job()
    seconds, cpu = [], time.process_time()
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - started)
    cpu = (time.process_time() - cpu) / repeats
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{label:30} median {median * 1e3:4.0f} ms, p95 {slow * 1e3:4.0f} ms, own CPU {cpu * 1e3:4.0f} ms")


def open_caseload(draw):
    from casebayes.web.accounts.models import Team, User
    from casebayes.web.cases.services.opening import NewCase, open_cases
    from casebayes.web.catalogue.models import CaseModel

    team, user = Team.objects.create(name="North"), User.objects.create(username="s", role="supervisor")
    user.teams.add(team)
    model, opened = CaseModel.objects.get(name="lone-actor"), date.today() - timedelta(days=365)
    given = [word(draw) for _ in range(500)]
    shared = {"model": model, "team": team, "owner": user, "lawful_basis": "Duty", "basis_fact": "A threat"}
    news = [
        NewCase(
            reference=f"C-{number}",
            name=f"{draw.choice(given)} {word(draw)}",
            aliases=[word(draw)] if number % 4 == 0 else [],
            date_of_birth=date(1950, 1, 1) + timedelta(days=draw.randrange(20_000)),
            opened_on=opened,
            recorded=opened,
            review_on=date.today() + timedelta(days=draw.randrange(-5, 90)),
            **shared,
        )
        for number in range(CASES)
    ]
    open_cases(user, news)
    return user, news


def import_reports(user, model, draw, each):
    from casebayes.web.catalogue.versions import live_version
    from casebayes.web.imports import services
    from casebayes.web.jobs.worker import Worker

    signals = [name for name, one in live_version(model).definition.signals.items() if one.kind == "binary"]
    days = [str(date.today() - timedelta(days=back)) for back in range(365)]
    rows = (
        f"C-{number},{draw.choice(days)},{draw.choice(signals)},{draw.choice(['yes', 'no'])}\n"
        for number in range(CASES)
        for _ in range(each)
    )
    data, started = f"case,date,signal,value\n{''.join(rows)}".encode(), time.perf_counter()
    sent = services.send(user, "reports", data)
    for step in ("checked", "stored"):
        Worker().run_waiting()
        print(f"{CASES * each:,} rows {step} after {time.perf_counter() - started:.1f} s")
        services.confirm(sent)
    sent.refresh_from_db()
    assert sent.counts["new"] == CASES * each


def main(each):
    from casebayes.web import startup

    startup.prepare()
    from django.db import connection
    from django.test import Client

    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.intake.matching import find_matches

    draw = random.Random(1)
    user, news = open_caseload(draw)
    import_reports(user, news[0].model, draw, each)
    refresh(Case.objects.all())
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")

    def match():
        person = draw.choice(news)
        misspelt = " ".join(reversed(person.name[:-1].split()))
        matches = find_matches(user, [misspelt, *person.aliases], person.date_of_birth)
        assert person.reference in [case.reference for case, _ in matches.cases]

    client = Client(SERVER_NAME="localhost")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def get(path):
        assert client.get(path).status_code == 200

    measure("match a misspelt name", match)
    for path in ("/", "/cases/", "/cases/?sort=-risk&page=9", "/cases/?sort=name", "/cases/?q=belko"):
        measure(path, lambda path=path: get(path))


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["CASEBAYES_HOME"] = home
        main(int(sys.argv[1]) if sys.argv[1:] else 50)
