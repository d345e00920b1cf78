"""Filling a database with a fictional unit, through the services. It runs in a process of its own."""

import random
import time
from datetime import date, timedelta

from django.contrib.auth.hashers import make_password

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.cases.services.opening import CaseToOpen, open_cases
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.casework.search.tasks import index_cases, index_referrals
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.panel.services.budgets import set_budgets
from served import fiction, paperwork
from served.site import ANALYSTS, CASES_A_PLACE, PANEL_SHARE, REPORTS_A_CASE
from served.visitor import PASSWORD


def build(size):
    """One team holds the panel's share of the cases and another the rest. Every caseworker is in both."""
    password, started = make_password(PASSWORD), time.perf_counter()

    def add_user(name, role):
        return User.objects.create(username=name, name=name.title(), roles=[role], password=password)

    def say(step):
        print(f"  {size:,} cases: {step} after {time.perf_counter() - started:.0f} s", flush=True)

    supervisor = {role: add_user(role.value, role) for role in Role}[Role.SUPERVISOR]
    analysts = [User.objects.get(username="analyst")]
    analysts += [add_user(f"analyst{number}", Role.ANALYST) for number in range(1, ANALYSTS)]
    teams = [Team.objects.create(name=name) for name in ("North", "South")]
    for user in (supervisor, *analysts):
        user.teams.add(*teams)
    open_cases(supervisor, _new_cases(size, teams, analysts))
    say("opened")
    rows = fiction.reports(size, size * REPORTS_A_CASE, seed=1)
    import_rows(supervisor, check_rows(supervisor, rows, keep_recorded=True))
    say("reports stored")
    refresh(Case.objects.all())
    say("assessed")
    paperwork.add_to_unit(list(Case.objects.order_by("pk")))
    catch_up(Case.objects.all())
    say("indexed")
    for team in teams:
        held = team.cases.count()
        budgets = {
            "analyst_hours": held // 6,
            "support_places": held // CASES_A_PLACE,
            "investigators": held // 300,
        }
        set_budgets(supervisor, team, {name: amount + 1 for name, amount in budgets.items()}, {})


def bring_up_to_date():
    """For a unit from an earlier day or release, so that no chore runs beside the pages that are timed."""
    refresh(Case.objects.all())
    index_cases()
    index_referrals()


def _new_cases(size, teams, owners):
    draw, model = random.Random(1), CaseModel.objects.get(name=fiction.MODEL)
    opened = date.today() - timedelta(days=365)
    return [
        CaseToOpen(
            reference=fiction.reference(number),
            name=fiction.name(number),
            aliases=[fiction.word(draw)] if number % 4 == 0 else [],
            date_of_birth=date(1950, 1, 1) + timedelta(days=draw.randrange(20_000)),
            model=model,
            team=teams[number >= size * PANEL_SHARE],
            owner=owners[number % len(owners)],
            lawful_basis="A duty to protect",
            basis_fact="A simulated threat.",
            area=f"Area {draw.randrange(12)}",
            opened_on=opened,
            recorded=opened,
            review_on=date.today() + timedelta(days=draw.randrange(-5, 90)),
        )
        for number in range(size)
    ]
