from collections.abc import Sequence
from datetime import datetime

from django import forms
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.attention import (
    UrgencyPages,
    by_urgency,
    cases_concerning,
    needing_attention,
    reasons_for,
)
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh, refresh_some
from casebayes.web.casework.caseload.listing import only_open, provenance_of, rows_for
from casebayes.web.casework.today import changes
from casebayes.web.casework.today.landing import landing
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, figures_hidden, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import one_of
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral

PAGE_SIZE, CHANGES_SHOWN, CHANGES_COUNTED = 20, 8, 100


def today(request: SignedInRequest) -> HttpResponse:
    """Each case once: those with a reason for attention, most urgent first, then others that have changed."""
    user = request.user
    if not CASEWORKERS.admits(user):
        return landing(request)
    shown_at, (mine, cases) = timezone.now(), _scope(request)
    waiting = refresh_some(cases)
    urgent, listed = _needing_attention(user, cases, mine)
    page = page_of(request, urgent, PAGE_SIZE)
    with_news = changes.changed_cases(user, cases).values_list("pk", flat=True)
    unlisted = with_news.exclude(pk__in=one_of(listed))
    others = list(unlisted[: CHANGES_SHOWN + CHANGES_COUNTED]) if page.number == 1 else []
    ids = [*page, *others[:CHANGES_SHOWN]]
    changed = {*others, *with_news.filter(pk__in=one_of(page))}
    refresh(Case.objects.filter(pk__in=ids))
    reasons, hidden = reasons_for(user, ids), figures_hidden(user)
    rows = [changes.TodayRow(row.case, row.result, reasons[row.case.pk]) for row in rows_for(ids)]
    news = changes.news_of(user, [row for row in rows if row.case.pk in changed], with_figures=not hidden)
    record(user, "case.today", sorted(ids))
    context = {
        "mine": mine,
        "today": timezone.localdate(),
        "shown_at": shown_at.isoformat(),
        "waiting": waiting,
        "page": page,
        "urgent": [(row, news.get(row.case.pk)) for row in rows if row.case.pk in listed],
        "changed": [(row, news[row.case.pk]) for row in rows if row.case.pk not in listed],
        "more_changed": len(others[CHANGES_SHOWN:]),
        "changes_counted": CHANGES_COUNTED,
        "open_count": only_open(cases).count(),
        "intake_count": visible_referrals(user).filter(status=Referral.Status.WAITING).count(),
        "caseload_url": f"{reverse('caseload:list')}?owner={user.pk if mine else ''}",
        "figures": not hidden,
        "provenance": [] if hidden else provenance_of(rows),
        "horizon": settings.HORIZON_DAYS,
    }
    return render(request, "today/today.html", context)


def _needing_attention(user: User, cases: QuerySet[Case], mine: bool) -> tuple[Sequence[int], set[int]]:
    """Their ids in order, and as a set. Whole teams have too many to sort for one page."""
    if mine:
        ordered = by_urgency(user, cases_concerning(user), only_waiting=True)
        return ordered, set(ordered)
    found = set(needing_attention(user, cases).values_list("pk", flat=True))
    return UrgencyPages(user, found), found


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
