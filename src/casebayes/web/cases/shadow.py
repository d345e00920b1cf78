"""Shadow mode: the model runs, but caseworkers see nothing of what it thinks."""

from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from casebayes.web.cases.models import ShadowPeriod
from casebayes.web.core.access import ADMINISTRATORS, figures_hidden
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import View


class FiguresHiddenError(PermissionDenied):
    def __init__(self) -> None:
        super().__init__("The unit is in shadow mode, so the model’s figures are hidden from caseworkers.")


def current_period() -> ShadowPeriod | None:
    return ShadowPeriod.objects.filter(ended_at=None).first()


def require_figures(user: User) -> None:
    if figures_hidden(user):
        raise FiguresHiddenError


def shows_figures(view: View) -> View:
    """For a page that is nothing without figures. In shadow mode, caseworkers are told why it is closed."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if figures_hidden(request.user):
            return render(request, "figures_hidden.html", {"case": arguments.get("case")}, status=403)
        return view(request, **arguments)

    vars(guarded)["shows_figures"] = True
    return guarded


def set_shadow_mode(user: User, on: bool) -> None:
    ADMINISTRATORS.require(user)
    with writing():
        if on == bool(current_period()):
            return
        if on:
            ShadowPeriod.objects.create(started_by=user, started_at=timezone.now())
        else:
            ShadowPeriod.objects.filter(ended_at=None).update(ended_at=timezone.now(), ended_by=user)
        record(user, "shadow.start" if on else "shadow.end")
