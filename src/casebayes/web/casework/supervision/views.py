"""The supervisor's page, and handing over a caseload."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.cases.models import Status
from casebayes.web.cases.services.estimates import refresh_some
from casebayes.web.casework.supervision import overview
from casebayes.web.casework.supervision.forms import HandoverForm
from casebayes.web.casework.supervision.handover import hand_over_caseload
from casebayes.web.core.access import SUPERVISORS, workable_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.pages import render_logged
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.forms import errors_shown_on, posted

_SHOWN, _SHOWN_ALONE = 5, 200


def home(request: SignedInRequest) -> HttpResponse:
    user, cases = request.user, workable_cases(request.user)
    waiting, workloads = refresh_some(cases), overview.workloads(user)
    totals = {key: sum(each.counts[key] for each in workloads) for key in overview.CHECKS}
    sections = [
        (check, overview.matters(user, check, _SHOWN) if totals[key] else [], totals[key])
        for key, check in overview.CHECKS.items()
    ]
    shown = (each.case.pk for _, some, _ in sections for each in some)
    context = {
        "cases": cases,
        "waiting": waiting,
        "workloads": workloads,
        "sections": sections,
        "open_cases": sum(each.open_cases for each in workloads),
    }
    return render_logged(request, "supervision/home.html", context, "case.supervise", shown)


def one_check(request: SignedInRequest, key: str) -> HttpResponse:
    if (check := overview.CHECKS.get(key)) is None:
        raise Http404
    holders = (
        {str(each.user.pk): each.user for each in overview.workloads(request.user)}
        if "of" in request.GET
        else {}
    )
    holder = holders.get(request.GET.get("of", ""))
    matters = overview.matters(request.user, check, _SHOWN_ALONE, holder)
    record(request.user, "case.supervise", sorted({each.case.pk for each in matters}))
    context = {
        "check": check,
        "matters": matters,
        "holder": holder,
        "is_cut_short": len(matters) == _SHOWN_ALONE,
    }
    return render(request, "supervision/check.html", context)


def caseload_handover(request: SignedInRequest, user_id: int) -> HttpResponse:
    if user_id != request.user.pk:
        SUPERVISORS.require(request.user)
    cases = workable_cases(request.user)
    giver = (
        request.user
        if user_id == request.user.pk
        else get_object_or_404(User, pk=user_id, pk__in=cases.values("owner"))
    )
    cases = cases.filter(owner=giver)
    form = HandoverForm(giver, Team.objects.filter(pk__in=cases.values("team")), posted(request))
    confirmation = Confirmation(form, lambda: sorted(cases.values_list("pk", flat=True)))
    if form.is_valid():
        with errors_shown_on(form), confirmation.unchanged():
            count = hand_over_caseload(request.user, giver, **form.cleaned_data)
            messages.success(request, f"{count:,} {'case was' if count == 1 else 'cases were'} handed over.")
            return redirect("supervision:home" if SUPERVISORS.admits(request.user) else "home")
    counts = {status: cases.filter(status=status).count() for status in Status.values}
    return render(request, "supervision/caseload_handover.html", {"form": form, "giver": giver, **counts})
