"""Escalating, handing over and closing one case."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.casework.casefile.forms.records import StatusForm
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import confirmed, done, saved, show
from casebayes.web.casework.supervision import closure, escalation, forms, handover, partners
from casebayes.web.core.access import may_manage
from casebayes.web.core.accounts.models import Team
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted


def escalate(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.EscalationForm(posted(request))
    if saved(form, partial(escalation.escalate, request.user, case)):
        return done(request, case, "Escalated. No message has been sent, so tell a supervisor as well.")
    return show(
        request, case, "supervision/escalate.html", form=form, supervisors=escalation.supervisors_of(case)
    )


def acknowledge(request: SignedInRequest, case: Case, escalation_id: int) -> HttpResponse:
    raised = get_object_or_404(case.escalations, pk=escalation_id)
    form = forms.AcknowledgeForm(posted(request))
    if saved(form, partial(escalation.acknowledge, request.user, raised)):
        return done(request, case, "The escalation is acknowledged.")
    return show(request, case, "supervision/acknowledge.html", form=form, escalation=raised, answering=True)


def hand_over(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.HandoverForm(case.owner, Team.objects.filter(pk=case.team_id), posted(request))
    allowed = may_manage(request.user, case)
    if allowed and saved(form, partial(handover.hand_over, request.user, case)):
        return done(request, case, "The case was handed over.")
    return show(request, case, "supervision/handover.html", form=form, allowed=allowed)


def close(request: SignedInRequest, case: Case) -> HttpResponse:
    form = StatusForm(posted(request))
    if confirmed(form, case, partial(closure.propose_closure, request.user, case)):
        return done(
            request, case, "Closure is proposed. The case stays open until a second person signs it off."
        )
    return show(
        request,
        case,
        "supervision/close.html",
        form=form,
        snapshot=CaseSnapshot(case),
        estimate=current_estimate(case),
    )


def sign_off(request: SignedInRequest, case: Case, closure_id: int) -> HttpResponse:
    proposal, agreed = get_object_or_404(case.closures, pk=closure_id), "agree" in request.POST

    form = forms.SignOffForm(posted(request))

    def agree(reason: str) -> None:
        closure.sign_off(request.user, proposal, reason, case.revision)

    keep_open = partial(closure.keep_open, request.user, proposal)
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
        closure=proposal,
        answering=True,
        may_sign=closure.closures_to_sign(request.user).filter(pk=proposal.pk).exists(),
        later_reports=closure.reports_since(proposal).count(),
        snapshot=CaseSnapshot(case),
        estimate=current_estimate(case),
    )


def tell_partner(request: SignedInRequest, case: Case, disclosure_id: int) -> HttpResponse:
    disclosure = get_object_or_404(case.disclosures, pk=disclosure_id)
    shown = set(request.POST.getlist("report"))
    ids = [pk for pk in disclosure.reports.values_list("pk", flat=True) if str(pk) in shown]
    partners.mark_told(request.user, disclosure, ids)
    return done(request, case, "It is on record that the partner has been told.")
