"""A version previewed and put live over many cases, with pages timed meanwhile.

python benchmarks/workshop.py [CASES]
"""

import os
import sys
import time
from datetime import date
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from casebayes import simulate
from casebayes.web import startup

MODEL = "targeted-violence"


def fill(size, user, live):
    from casebayes.web.cases.services.batches import import_rows
    from casebayes.web.cases.services.checking import check_rows
    from casebayes.web.cases.services.opening import NewCase, open_cases

    rows = simulate(live.definition, size, 365, 1, date.today(), rate=0.055).reports
    usual = {"lawful_basis": "Benchmark", "basis_fact": "Simulated.", "name": "Nobody Real", "owner": user}
    usual |= {"model": live.model, "team": user.teams.get()}
    openings = rows.filter(signal="opened").select("case", "date").rows()
    cases = open_cases(user, [NewCase(reference=case, opened_on=day, **usual) for case, day in openings])
    added = import_rows(user, check_rows(user, rows.filter(pl.col("signal") != "opened")))
    print(f"{len(cases):,} open cases, {added.rows:,} reports", flush=True)
    return cases[-1]


def signed_in(user):
    from django.test import Client

    client = Client(HTTP_HOST="127.0.0.1")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def time_pages(what, client, paths, go_on):
    start, waits = time.perf_counter(), {path: [] for path in paths}
    while go_on(len(waits[paths[0]])):
        for path, own in waits.items():
            asked = time.perf_counter()
            assert client.get(path).status_code == 200, path
            own.append((time.perf_counter() - asked) * 1000)
        time.sleep(0.5)
    print(f"{what}: {time.perf_counter() - start:.1f} s", flush=True)
    for path, own in waits.items():
        print(f"  {path}: median {median(own):,.0f} ms, worst {max(own):,.0f} ms", flush=True)


def main(size):
    from casebayes.web.accounts.models import Team, User
    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.catalogue.models import CaseModel
    from casebayes.web.catalogue.versions import live_version
    from casebayes.web.jobs.models import Job
    from casebayes.web.jobs.worker import Worker
    from casebayes.web.workshop import drafts

    supervisor, modeller = (
        User.objects.create(username=role, name=role, role=role) for role in ("supervisor", "modeller")
    )
    supervisor.teams.add(Team.objects.create(name="Large"))
    live = live_version(CaseModel.objects.get(name=MODEL))
    case = fill(size, supervisor, live)
    refresh(Case.objects.all())
    draft = drafts.start(modeller, MODEL, live.text.replace("stay_days = 180", "stay_days = 120"), "", live)
    version = drafts.submit(modeller, draft.latest(), "To time it.")
    here, editor = f"/models/versions/{version.pk}/", draft.get_absolute_url()
    pages = [
        "/models/",
        here,
        here + "card/",
        editor,
        editor + "states/?part=planning",
        editor + "signals/?part=motivation",
    ]
    time_pages("At rest", signed_in(modeller), pages, lambda rounds: rounds < 5)
    (worker := Worker()).start()
    client = signed_in(supervisor)
    for what, path in (("Preview", here + "preview/"), ("Going live", here)):
        client.post(path, {"action": "approve", "reason": "To time it."})
        unfinished = Job.objects.filter(ended_at=None)
        time_pages(what, client, ["/models/", f"/cases/{case.pk}/"], lambda _, jobs=unfinished: jobs.exists())
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert not Case.objects.exclude(estimate__version=version).exists()
    worker.stop()


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["CASEBAYES_HOME"] = home
        startup.prepare()
        main(int(sys.argv[1]) if sys.argv[1:] else 40_000)
