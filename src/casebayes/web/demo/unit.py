"""The fictional staff, and the few moves from which every case's past is written."""

import secrets
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.contrib.auth.hashers import Argon2PasswordHasher, make_password

from casebayes.web.api.tokens import issue
from casebayes.web.cases.models import Case, Decision, Handling, Nature, Report, Status
from casebayes.web.cases.services.opening import CaseToOpen, open_cases
from casebayes.web.casework.people.key_dates import rows_for
from casebayes.web.casework.people.models import Party
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.core.database import insert_objects
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.paperwork import Paperwork
from casebayes.web.demo.past_estimates import write_estimates
from casebayes.web.demo.serve import Login

AREAS = {
    "North": ("Nowhere Heath", "Upper Madeup", "Fable Docks"),
    "South": ("Little Pretending", "Figment Vale", "Storybook Quay"),
}
_STAFF = (
    ("analyst", "Ana Lister", Role.ANALYST, ("North",)),
    ("analyst2", "Sam Southerly", Role.ANALYST, ("South",)),
    ("supervisor", "Sue Pervisor", Role.SUPERVISOR, ("North", "South")),
    ("supervisor2", "Owen Overseer", Role.SUPERVISOR, ("North", "South")),
    ("modeller", "Mo Deller", Role.MODELLER, ()),
    ("modeller2", "Mina Markov", Role.MODELLER, ()),
    ("auditor", "Audrey Tor", Role.AUDITOR, ()),
    ("administrator", "Adam Inistrator", Role.ADMINISTRATOR, ()),
)


class _QuickHasher(Argon2PasswordHasher):
    """The passwords are random and die with the demo, so they are not worth two seconds of its start."""

    time_cost, memory_cost, parallelism = 1, 1024, 1


class Unit:
    """Staff by username and teams by name. Times are given in days before today.

    The services stamp all they write with today's date, so the past is written straight to the tables.
    A story that goes on to use them calls :meth:`settle` first.
    """

    def __init__(self) -> None:
        self.teams = {name: Team.objects.create(name=name) for name in AREAS}
        self.models = {model.name: model for model in CaseModel.objects.all()}
        self.staff: dict[str, User] = {}
        self.logins: list[Login] = []
        self.paperwork = Paperwork()
        self._unsettled: list[Case] = []
        self._rows: list[Report] = []
        for username, name, role, teams in _STAFF:
            password = "-".join(secrets.token_hex(2) for _ in range(3))
            user = self.staff[username] = User(username=username, name=name, roles=[role])
            user.password = make_password(password, hasher=_QuickHasher())
            user.save()
            user.teams.set([self.teams[team] for team in teams])
            self.logins.append(Login(role.value, username, password))

    def issue_tokens(self) -> dict[str, str]:
        return {role.value: issue(self.staff[role.value], "Demo") for role in Role}

    def new_case(
        self, reference: str, name: str, model: str, ago: int, fact: str, **details: Any
    ) -> CaseToOpen:
        """A case of the first analyst's, unless ``details`` say otherwise."""
        usual = CaseToOpen(
            reference=reference,
            name=name,
            model=self.models[model],
            team=self.teams["North"],
            owner=self.staff["analyst"],
            lawful_basis="Prevention of serious crime",
            basis_fact=fact,
            area=AREAS["North"][0],
            route="Police",
            opened_on=days_ago(ago),
            recorded=days_ago(ago),
            review_on=days_ago(-14),
        )
        return replace(usual, **details)

    def open_all(self, news: list[CaseToOpen]) -> list[Case]:
        cases = open_cases(self.staff["supervisor"], news)
        for case in cases:
            case.created_at = case.changed_at = morning_of(case.opened_on)
            case.reports.update(created_at=case.created_at, author=case.owner)
        self._unsettled += cases
        return cases

    def open(self, reference: str, name: str, model: str, ago: int, fact: str, **details: Any) -> Case:
        return self.open_all([self.new_case(reference, name, model, ago, fact, **details)])[0]

    def report(
        self, case: Case, ago: int, signal: str, value: str = "", *, late: int = 0, **columns: Any
    ) -> Report:
        """A row that became known ``late`` days after it happened. ``columns`` are a report's fields."""
        day = days_ago(ago)
        recorded = day + timedelta(min(late, ago))
        usual = {"handling": Handling.SHAREABLE, "nature": Nature.FACT, "author_id": case.owner_id}
        row = Report(
            case_id=case.pk,
            date=day,
            signal=signal,
            value=value,
            recorded=recorded,
            created_at=morning_of(recorded),
            **usual | columns,
        )
        case.changed_at = max(case.changed_at, row.created_at)
        self._rows.append(row)
        return row

    def key_date(
        self, case: Case, ago: int, kind: str, due_in: int, text: str, party: Party | None = None
    ) -> None:
        """A date still to come, entered ``ago``, with the planned rows that it stands for."""
        self.paperwork.key_date(case, ago, kind=kind, date=days_ago(-due_in), text=text, party=party)
        for signal, value in rows_for(kind, live_version(case.model_id).definition):
            self.report(case, -due_in, signal, value, late=-due_in - ago)

    def decide(self, case: Case, ago: int, option: str, summary: str, reason: str) -> None:
        """A supervisor puts one of the policy's options in force."""
        author = self.staff["supervisor"]
        self.report(case, ago, "option", option, author_id=author.pk)
        Decision.objects.create(
            case=case,
            author=author,
            summary=summary,
            reason=reason,
            option=option,
            created_at=morning_of(days_ago(ago)),
        )

    def close(self, case: Case, ago: int, reason: str) -> None:
        self.report(case, ago, "closed", note=reason)
        at, second = morning_of(days_ago(ago)), self.staff["supervisor2"]
        case.closures.create(
            author=case.owner, reason=reason, created_at=at, answered_at=at, answered_by=second, agreed=True
        )
        case.status, case.closed_on, case.review_on = Status.CLOSED, days_ago(ago), None

    def settle(self) -> None:
        """Store what has been written so far, with the estimates that would have been given on the way."""
        insert_objects(sorted(self._rows, key=lambda row: row.recorded))
        fields = ["status", "closed_on", "review_on", "created_at", "changed_at", "concern", "concern_on"]
        Case.objects.bulk_update(self._unsettled, fields)
        self.paperwork.store()
        write_estimates(self._unsettled)
        self._unsettled, self._rows = [], []
