"""The supervisor's page, and handing over a caseload."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.cases.models import Status
from casebayes.web.cases.services.estimates import refresh_some
from casebayes.web.casework.supervision.forms import HandoverForm
from casebayes.web.casework.supervision.handover import hand_over_caseload
from casebayes.web.casework.supervision.workload import COLUMNS, workloads
from casebayes.web.core.access import SUPERVISORS, workable_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.forms import errors_shown_on, posted


def home(request: SignedInRequest) -> HttpResponse:
    waiting, found = refresh_some(workable_cases(request.user)), workloads(request.user)
    keys = [key for key in COLUMNS if any(each.counts.get(key) for each in found)]
    context = {
        "waiting": waiting,
        "workloads": [(each, [(COLUMNS[key], each.counts[key]) for key in keys]) for each in found],
        "columns": [(COLUMNS[key], sum(each.counts[key] for each in found)) for key in keys],
        "open_cases": sum(each.open_cases for each in found),
    }
    record(request.user, "case.supervise")
    return render(request, "supervision/home.html", context)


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
