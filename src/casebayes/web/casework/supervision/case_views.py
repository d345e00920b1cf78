"""Escalating, handing over and signing off one case."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.casework.casefile.services.snapshot import Moment
from casebayes.web.casework.casefile.views.pages import confirmed, done, saved, show
from casebayes.web.casework.supervision import closure as closing
from casebayes.web.casework.supervision import escalation as escalating
from casebayes.web.casework.supervision import forms, partners
from casebayes.web.casework.supervision import handover as handing
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import Team
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted


def escalate(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.EscalationForm(posted(request))
    if saved(form, partial(escalating.escalate, request.user, case)):
        return done(request, case, "Escalated. No message has been sent, so tell a supervisor as well.")
    return show(
        request, case, "supervision/escalate.html", form=form, supervisors=escalating.supervisors_of(case)
    )


def acknowledge(request: SignedInRequest, case: Case, escalation_id: int) -> HttpResponse:
    escalation = get_object_or_404(case.escalations, pk=escalation_id)
    form = forms.AcknowledgeForm(posted(request))
    if saved(form, partial(escalating.acknowledge, request.user, escalation)):
        return done(request, case, "The escalation is acknowledged.")
    return show(
        request, case, "supervision/acknowledge.html", form=form, escalation=escalation, answering=True
    )


def handover(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.HandoverForm(case.owner, Team.objects.filter(pk=case.team_id), posted(request))
    allowed = request.user == case.owner or SUPERVISORS.admits(request.user)
    if allowed and saved(form, partial(handing.hand_over, request.user, case)):
        return done(request, case, "The case was handed over.")
    return show(request, case, "supervision/handover.html", form=form, allowed=allowed)


def sign_off(request: SignedInRequest, case: Case, closure_id: int) -> HttpResponse:
    closure, agreed = get_object_or_404(case.closures, pk=closure_id), "agree" in request.POST

    form = forms.SignOffForm(posted(request))

    def agree(reason: str) -> None:
        closing.sign_off(request.user, closure, reason, case.revision)

    keep_open = partial(closing.keep_open, request.user, closure)
    # Keeping a case open is safe whatever has changed.
    if form.is_bound and not agreed and saved(form, keep_open):
        return done(request, case, "The case stays open.")
    if confirmed(form, case, agree if agreed else keep_open, whole_file=True):
        return done(request, case, "The case is closed.")
    return show(
        request,
        case,
        "supervision/sign_off.html",
        form=form,
        closure=closure,
        answering=True,
        may_sign=closing.closures_to_sign(request.user).filter(pk=closure.pk).exists(),
        later_reports=closing.reports_since(closure).count(),
        moment=Moment(case),
        estimate=current_estimate(case),
    )


def tell_partner(request: SignedInRequest, case: Case, disclosure_id: int) -> HttpResponse:
    disclosure = get_object_or_404(case.disclosures, pk=disclosure_id)
    shown = set(request.POST.getlist("report"))
    ids = [pk for pk in disclosure.reports.values_list("pk", flat=True) if str(pk) in shown]
    partners.mark_told(request.user, disclosure, ids)
    return done(request, case, "It is on record that the partner has been told.")
