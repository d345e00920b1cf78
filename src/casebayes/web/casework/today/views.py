from datetime import datetime

from django import forms
from django.conf import settings
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from casebayes.reporting.cautions import ILLUSTRATIVE
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh_some
from casebayes.web.casework.caseload.listing import WEAK, only_open
from casebayes.web.casework.today import changes, sections
from casebayes.web.casework.today.landing import landing
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.pages import render_logged
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral

_ALL_DUE_SHOWN = 500


def today(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if not CASEWORKERS.admits(user):
        return landing(request)
    shown_at, (mine, cases) = timezone.now(), _scope(request)
    waiting = refresh_some(cases)
    counts = _counts(user, cases)
    changed = changes.changed_cases(user, cases).values_list("pk", flat=True)
    moves = changes.explain_moves(user, list(changed[: sections.SHOWN])) if counts["changed_count"] else []
    flagged = sections.flagged(cases) if counts["flagged_count"] else []
    due, returned = sections.due(user, cases), sections.returned(cases)
    rows = [*(move.row for move in moves), *(row for row, _ in flagged)]
    shown = {row.case.pk for row in rows} | {each.case.pk for each in (*due.items, *returned.items)}
    context = {
        "cases": cases,
        "mine": mine,
        "today": timezone.localdate(),
        "shown_at": shown_at.isoformat(),
        "waiting": waiting,
        "moves": sections.Some(moves, counts["changed_count"]),
        "due": due,
        "returned": returned,
        "flagged": sections.Some(flagged, counts["flagged_count"]),
        **counts,
        "intake_count": visible_referrals(user).filter(status=Referral.Status.WAITING).count(),
        "caseload_url": f"{reverse('caseload:list')}?owner={user.pk if mine else ''}",
        "illustrative": ILLUSTRATIVE if any(row.illustrative for row in rows) else "",
        "horizon": settings.HORIZON_DAYS,
    }
    return render_logged(request, "today/today.html", context, "case.today", shown)


def _counts(user: User, cases: QuerySet[Case]) -> dict[str, int]:
    """How many open cases are weakly evidenced, flagged or changed, in one query."""
    return only_open(changes.with_looks(user, cases)).aggregate(
        open_count=Count("pk"),
        weak_count=Count("pk", filter=WEAK),
        flagged_count=Count("pk", filter=sections.FLAGGED),
        changed_count=Count("pk", filter=changes.has_changed()),
    )


def all_due(request: SignedInRequest) -> HttpResponse:
    _, cases = _scope(request)
    due = sections.due(request.user, cases, _ALL_DUE_SHOWN)
    returned = sections.returned(cases, _ALL_DUE_SHOWN // 2)
    record(request.user, "case.today", sorted({each.case.pk for each in (*due.items, *returned.items)}))
    return render(request, "today/all_due.html", {"due": due, "returned": returned, "whole": True})


class _SeenForm(forms.Form):
    cases = forms.RegexField(r"^[0-9]{1,18}( [0-9]{1,18}){0,99}$", strip=True)
    shown_at = forms.DateTimeField()


def mark_seen(request: SignedInRequest) -> HttpResponse:
    if (form := _SeenForm(request.POST)).is_valid():
        shown_at: datetime = form.cleaned_data["shown_at"]
        changes.mark_seen(request.user, list(map(int, form.cleaned_data["cases"].split())), shown_at)
    return redirect(f"{reverse('home')}?whose={'mine' if _scope(request)[0] else 'all'}")


def _scope(request: SignedInRequest) -> tuple[bool, QuerySet[Case]]:
    """Analysts start with their own cases, and supervisors with their teams'."""
    usual = "all" if SUPERVISORS.admits(request.user) else "mine"
    mine, cases = request.GET.get("whose", usual) == "mine", visible_cases(request.user)
    return mine, cases.filter(owner=request.user) if mine else cases
