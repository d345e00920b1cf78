"""Fictional users and cases, made through the services that the pages use."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from django.db import connection
from django.test import Client
from django.utils import timezone

from casebayes.web.api.tokens import issue
from casebayes.web.cases.services.opening import CaseToOpen, open_case
from casebayes.web.cases.services.reports import add_report
from casebayes.web.casework.supervision.closure import propose_closure, sign_off
from casebayes.web.catalogue.models import Activation, CaseModel
from casebayes.web.catalogue.versions import add_version, install_templates
from casebayes.web.core.accounts.models import Team, User

PASSWORD = "four unrelated words"
WORKED_MODEL = (Path(__file__).parents[1] / "examples" / "worked.toml").read_text()
_numbers = count(1)


def days_ago(days):
    return timezone.localdate() - timedelta(days=days)


def make_user(role, *teams, **fields):
    number = next(_numbers)
    user = User(
        **{"username": f"{role}{number}", "name": f"{role.title()} {number}", "roles": [role]} | fields
    )
    user.set_password(PASSWORD)
    user.save()
    user.teams.set(teams)
    return user


def bearer(user):
    """A test client that sends the user's token, and bodies as JSON."""
    client = Client(headers={"Authorization": f"Bearer {issue(user, 'Tests')}"}, enforce_csrf_checks=True)
    client.post = partial(client.post, content_type="application/json")
    return client


def template_model(name):
    install_templates()
    return CaseModel.objects.get(name=name)


class Unit:
    """A team, a user in each role, an ``outsider`` from another team, and the worked example's model."""

    signal = "venue_visit"

    def __init__(self):
        self.team = Team.objects.create(name=f"North {next(_numbers)}")
        self.other_team = Team.objects.create(name=f"South {next(_numbers)}")
        self.analyst = make_user("analyst", self.team)
        self.supervisor = make_user("supervisor", self.team)
        self.modeller = make_user("modeller", self.team)
        self.auditor = make_user("auditor")
        self.administrator = make_user("administrator", self.team)
        self.outsider = make_user("supervisor", self.other_team)

    @cached_property
    def model(self):
        version = add_version(None, "worked", WORKED_MODEL)
        Activation.objects.create(version=version, date=days_ago(1000))
        return version.model

    @cached_property
    def case(self):
        return self.open_case()

    def new_case(self, **fields):
        usual = {
            "reference": f"N-{next(_numbers):04}",
            "name": "Zoë Exampleton",
            "model": self.model,
            "team": self.team,
            "owner": self.analyst,
            "lawful_basis": "Prevention of crime",
            "basis_fact": "Sent a written threat to a former employer.",
            "opened_on": days_ago(60),
            "recorded": days_ago(60),
        }
        return CaseToOpen(**usual | fields)

    def open_case(self, **fields):
        new = self.new_case(**fields)
        return open_case(new.owner, new)

    def close_case(self, case, reason="No further concern.", on=None):
        """The analyst proposes and the supervisor signs off."""
        return sign_off(self.supervisor, propose_closure(self.analyst, case, reason, on))

    def add_report(self, case, signal=None, value="yes", date=None, **columns):
        report = add_report(case.owner, case, date or days_ago(1), signal or self.signal, value, **columns)
        case.refresh_from_db()
        return report


def at_once(*calls):
    """Run the calls in a thread each. The test needs ``transactional_db``."""

    def run(call):
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
