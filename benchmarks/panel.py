"""The panel's pages for one large team, through real requests: python benchmarks/panel.py [CASES]."""

import os
import sys
from datetime import date
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
from common import timed

from casebayes import simulate
from casebayes.web import server, startup

GRADES = ("1A", "1B", "2B", "2C", "3C")


def fill(size):
    """A supervisor and a team of simulated cases under all three templates, on budgets that bind."""
    from casebayes.web.accounts.models import Team, User
    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.batches import import_rows
    from casebayes.web.cases.services.checking import check_rows
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.cases.services.opening import NewCase, open_cases
    from casebayes.web.catalogue.versions import live_version, usable_models
    from casebayes.web.panel.services.budgets import set_budgets

    team, user = (
        Team.objects.create(name="Large"),
        User.objects.create(username="s", name="S", role="supervisor"),
    )
    user.teams.add(team)
    basis, reports = {"lawful_basis": "Benchmark", "basis_fact": "Simulated.", "name": "Nobody Real"}, 0
    for seed, model in enumerate(usable_models()):
        drawn = simulate(
            live_version(model).definition, size // 3, 365, seed, date.today(), rate=0.04, grades=GRADES
        )
        rows = drawn.reports.with_columns(case=f"{seed}-" + pl.col("case"))
        openings = rows.filter(signal="opened").select("case", "date").rows()
        news = [
            NewCase(reference=case, model=model, team=team, owner=user, opened_on=day, area=case[-1], **basis)
            for case, day in openings
        ]
        open_cases(user, news)
        reports += import_rows(user, check_rows(user, rows.filter(pl.col("signal") != "opened"))).rows
    refresh(Case.objects.all())
    budgets = {"analyst_hours": size // 6, "support_places": size // 60, "investigators": size // 300}
    set_budgets(user, team, budgets, {})
    print(f"{Case.objects.count():,} open cases, {reports:,} reports, budgets {budgets}")
    return user, team


def main(size):
    from django.test import Client

    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.panel.services.proposals import gather

    user, team = fill(size)
    client, here, numbers = Client(HTTP_HOST="127.0.0.1"), f"/panel/teams/{team.pk}/", count(0, 7)
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    cases = list(Case.objects.order_by("pk"))

    def measure(what, request, repeats=5, expected=b""):
        runs = [timed(request) for _ in range(repeats)]
        for response, _ in runs:
            assert response.status_code == 200, what
            assert expected in response.getvalue(), what
        walls, cpus = zip(*(timing for _, timing in runs), strict=True)
        print(
            f"{what}: median {median(walls) * 1000:,.0f} ms, worst {max(walls) * 1000:,.0f} ms; "
            f"CPU {median(cpus) * 1000:,.0f} ms",
            flush=True,
        )

    def pin():
        ruling = {"case": cases[next(numbers)].reference, "kind": "pin", "option": "voluntary_support"}
        return client.post(here, ruling | {"reason": "To time it."}, follow=True)

    def adopt():
        return client.post(here + "adopt/", {"seal": seal, "considered": "on"}, follow=True)

    client.get(here)
    inputs = gather(user, team)
    seal = inputs.seal(inputs.plan())
    measure("Adopting the first plan, and showing it", adopt, 1, b"The plan is adopted")
    refresh(Case.objects.all())
    measure("The proposal", lambda: client.get(here))
    measure("A pin, from the form to the page with its cost", pin, 15, b"to the expected loss")
    pages = {
        "Every case": here + "cases/",
        "Budgets, with every what-if": here + "budgets/",
        "An adopted plan": "/panel/plans/1/",
        "The landscape": "/panel/landscape/?inflow=5",
        "A case's advice": f"/cases/{cases[0].pk}/advice/",
        "The panel pack": here + "pack/",
    }
    for what, path in pages.items():
        measure(what, lambda path=path: client.get(path), 3)


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["CASEBAYES_HOME"] = home
        startup.prepare()
        server.warm_up()
        main(int(sys.argv[1]) if sys.argv[1:] else 3000)
