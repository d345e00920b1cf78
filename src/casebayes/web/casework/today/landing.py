"""The first page for the roles that hold no cases. It names no one."""

from datetime import timedelta

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from casebayes.web.cases.models import Status
from casebayes.web.casework.alerts.models import Alert
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import ADMINISTRATORS, AUDITORS, CASEWORKERS, MODELLERS, modelling_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.navigation import links_for

Figures = list[tuple[str, int]]


def landing(request: SignedInRequest) -> HttpResponse:
    user = request.user
    context: dict[str, object] = {
        "today": timezone.localdate(),
        "links": [link for link in links_for(request) if not link.current],
        "jobs": user.jobs.order_by("-pk")[:5],
    }
    if MODELLERS.admits(user):
        cases = modelling_cases(user).filter(status=Status.OPEN)
        context["models"] = [(live_version(m), cases.filter(model=m).count()) for m in usable_models()]
    context["figures"] = [
        *(_for_auditors() if AUDITORS.admits(user) else ()),
        *(_for_administrators() if ADMINISTRATORS.admits(user) else ()),
    ]
    context["needs_a_team"] = ADMINISTRATORS.admits(user) and not Team.objects.exists()
    return render(request, "today/landing.html", context)


def _for_auditors() -> Figures:
    week = Entry.objects.filter(at__gte=timezone.now() - timedelta(days=7))
    return [
        ("Log entries in the last 7 days", week.count()),
        ("People who used the app", week.exclude(user=None).values("user").distinct().count()),
        ("Exports", week.filter(action__contains="export").count()),
        ("Erasures", week.filter(action__contains=".erase").count()),
    ]


def _for_administrators() -> Figures:
    users = User.objects.filter(is_active=True)
    return [
        ("People who may sign in", users.count()),
        ("Teams", Team.objects.count()),
        ("Caseworkers in no team", CASEWORKERS.users().filter(teams=None).count()),
        ("Yet to choose a password", users.filter(must_change_password=True).count()),
        ("Alerts that are failing", Alert.objects.filter(failures__gt=0, due_at__isnull=False).count()),
    ]
