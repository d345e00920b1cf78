"""Every route, by every method that it answers. This runs in a process of its own, on a copy of a unit.

The tests' table of routes says who asks and what an address needs. Requests go through Django's test
client, and each is undone, so the figures leave out the socket and the commit.
"""

import gc
import time
from datetime import date, timedelta
from functools import partial
from urllib.parse import urlsplit

import polars as pl
from django.conf import settings
from django.test import Client
from django.urls import reverse

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.assessment import warm_up
from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.casework.supervision.escalation import acknowledge
from casebayes.web.casework.supervision.models import Escalation
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.core.database import writing
from served import fiction, paperwork
from served.asking import ASKS, WHY, Ask, signed_in
from tests.web.factories import Unit, bearer
from tests.web.strain.walking import ANSWERS, arguments_for, own_forms, undone, user_for
from tests.web.test_routes import ARGUMENTS, EXPECTED

LONG_YEARS, LONG_REPORTS, LONG_NOTES = 10, 10_000, 1000
_VISITS, _SECONDS_FOR_VISITS = 2, 1.5


class BuiltUnit(Unit):
    """The benchmark's unit, in the shape that the tests' helpers take."""

    signal = "weapon_sought"

    def __init__(self):
        self.team, self.other_team = Team.objects.order_by("pk")
        self.model = CaseModel.objects.get(name=fiction.MODEL)
        self.case = self.team.cases.filter(owner__username="analyst").latest("pk")
        for role in Role.values:
            setattr(self, role, User.objects.get(username=role))


def time_all(is_large):
    """By ``"METHOD route"``: milliseconds, or what went wrong. Then the same for a long case, if large."""
    unit = _ready()
    usual = {label: taken for name in ARGUMENTS for label, taken in _timed(name, unit)}
    if not is_large:
        return usual, {}
    unit.case = _long_case(unit)
    of_a_case = [name for name in ARGUMENTS if "case_id" in ARGUMENTS[name]]
    return usual, {label: taken for name in of_a_case for label, taken in _timed(name, unit)}


def _ready():
    settings.ALLOWED_HOSTS.append("testserver")
    warm_up()
    gc.freeze()
    unit = BuiltUnit()
    for raised in Escalation.objects.filter(case__team=unit.team, answered_at=None):
        acknowledge(unit.supervisor, raised, WHY)  # No plan can be adopted over them.
    return unit


def _long_case(unit):
    opened = date.today() - timedelta(days=365 * LONG_YEARS)
    case = unit.open_case(opened_on=opened, recorded=opened)
    rows = fiction.reports(LONG_REPORTS // 50, LONG_REPORTS, seed=5)
    rows = rows.filter(~pl.col("signal").str.starts_with("incident")).with_columns(
        case=pl.lit(case.reference),
        date=pl.col("date") - pl.duration(days=364 * (pl.col("case").rank("dense") % LONG_YEARS)),
    )
    import_rows(unit.analyst, check_rows(unit.analyst, rows.sort("date"), keep_recorded=True))
    with writing():
        paperwork.add_records([case] * LONG_NOTES)
    refresh(Case.objects.filter(pk=case.pk))
    catch_up(Case.objects.filter(pk=case.pk))
    return Case.objects.get(pk=case.pk)


def _timed(name, unit):
    if name not in EXPECTED:
        return [(name, "it is not in tests/web/routes")]
    ask, found, own_form = ASKS.get(name, Ask()), [], {}
    with undone():
        user = user_for(name, unit)
        url = _address(name, ask, unit, user)
        for method in ["GET"] if ask.unsent else _methods(name, url, user):
            body = partial(_body, name, ask, unit, own_form) if method == "POST" else tuple
            taken, response = _best_of_visits(partial(_client, name, user), method, url, body)
            found.append((f"{method} {name}", _fault(name, ask, method, response) or taken))
            own_form = _filled_in(ask, url, response)
    return found


def _address(name, ask, unit, user):
    case = {"case_id": unit.case.pk} if "case_id" in ARGUMENTS[name] else {}
    arguments = case | ask.arguments(unit, user) if ask.arguments else arguments_for(name, unit)
    return reverse(name, kwargs=arguments) + ask.query.format(case=unit.case, report=unit.case.reports.last())


def _methods(name, url, user):
    if EXPECTED[name].token:
        return [EXPECTED[name].method.upper()]
    allowed = _client(name, user).generic("TRACE", url)["Allow"]
    return [method for method in ("GET", "POST") if method in allowed]


def _filled_in(ask, url, response):
    """The first form that the page posts to itself."""
    forms = [form for form in own_forms(url, response) if urlsplit(form.url).path == urlsplit(url).path]
    posted = (form for form in forms if form.method == "post")
    return next((form.values if ask.untouched else form.filled(WHY) for form in posted), {})


def _body(name, ask, unit, own_form):
    """A POST's arguments after its address. They are made for each visit, since sending uses up a file."""
    sent = ask.sent(unit) if callable(ask.sent) else ask.sent
    return (own_form | (sent or ANSWERS.get(name, {})),)


def _best_of_visits(new_client, method, url, body):
    """The first visit may load a template or a kernel, so a quick route gets another."""
    seconds = []
    while len(seconds) < _VISITS and sum(seconds) < _SECONDS_FOR_VISITS:
        with undone():
            send, sent = getattr(new_client(), method.lower()), body()
            started = time.perf_counter()
            response = send(url, *sent)
            if response.streaming:
                b"".join(response)
            seconds.append(time.perf_counter() - started)
    return min(seconds) * 1000, response


def _client(name, user):
    if EXPECTED[name].token:
        return bearer(user)
    return Client() if "anonymous" in EXPECTED[name].roles else signed_in(user)


def _fault(name, ask, method, response):
    """A form that comes back was refused, which must not pass for speed."""
    usual = (200, 201) if method == "GET" or EXPECTED[name].token else (302,)
    if response.status_code not in (ask.success or usual):
        return f"it answered {response.status_code}"
    return None if response.streaming or b"data-error-summary" not in response.content else "it shows errors"
