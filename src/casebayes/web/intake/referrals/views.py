from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html

from casebayes.errors import Fault, InputError
from casebayes.reporting.quantities import counted
from casebayes.web.cases.models import Case, reference_key
from casebayes.web.cases.redirects import redirect_to_case
from casebayes.web.core.access import workable_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.extraction.stored import with_outcomes
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.intake.referrals import services, triage
from casebayes.web.intake.referrals.access import visible_referral, visible_referrals, with_repeats
from casebayes.web.intake.referrals.forms import AttachForm, DeclineForm, MeaningsForm, ReferralForm, UndoForm
from casebayes.web.intake.referrals.matching import find_matches
from casebayes.web.intake.referrals.meanings import give_meanings
from casebayes.web.intake.referrals.models import DECLINED_KEPT, HeldReport, Referral
from casebayes.web.intake.referrals.submission import as_receipt

_REPORTS_SHOWN = 50


def queue(request: SignedInRequest, waiting: bool = True) -> HttpResponse:
    items = visible_referrals(request.user)
    if receipt := request.GET.get("receipt", "").strip():
        if found := items.filter(receipt=as_receipt(receipt)).first():
            return redirect(found)
        messages.warning(request, "No referral that you can see has that receipt number.")
    if waiting:
        items = items.filter(status=Referral.Status.WAITING).order_by(
            "-urgent", "in_burst", "received_on", "pk"
        )
    else:
        items = items.exclude(status=Referral.Status.WAITING).order_by("-decided_at")
    page = page_of(request, items.only("pk"))
    ids = [each.pk for each in page]
    counts = HeldReport.objects.filter(referral=OuterRef("pk")).values("referral").annotate(n=Count("pk"))
    shown = with_repeats(request.user, Referral.objects.select_related("team", "case", "decided_by"))
    by_id = shown.annotate(held=Subquery(counts.values("n"))).in_bulk(ids)
    record(request.user, "referral.list", referrals=ids)
    context = {"page": page, "items": [by_id[pk] for pk in ids if pk in by_id], "waiting": waiting}
    return render(request, "intake/queue.html", context | {"days_kept": DECLINED_KEPT.days})


def decided(request: SignedInRequest) -> HttpResponse:
    return queue(request, waiting=False)


def new(request: SignedInRequest) -> HttpResponse:
    form = ReferralForm(request.user, posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(services.receive(request.user, **form.cleaned_data))
    return render(request, "intake/new.html", {"form": form})


def item(request: SignedInRequest, referral_id: int) -> HttpResponse:
    user, referral = request.user, visible_referral(request.user, referral_id)
    declining = "reason" in request.POST
    is_explaining = "meanings" in request.POST
    attach_form = AttachForm(None if declining or is_explaining else posted(request))
    meanings_form = MeaningsForm(referral, request.POST if is_explaining else None)
    if meanings_form.is_valid():
        with errors_shown_on(meanings_form):
            give_meanings(user, referral, meanings_form.meanings())
            messages.success(request, "The meanings are saved. They apply when the reports go on a case.")
            return redirect(referral)
    decline_form = DeclineForm(request.POST if declining else None)
    confirmation = Confirmation(decline_form, referral.reports.count)
    if decline_form.is_valid():
        with errors_shown_on(decline_form), confirmation.unchanged():
            triage.decline(user, referral, decline_form.cleaned_data["reason"])
            messages.success(request, f"Declined. The item will be deleted in {DECLINED_KEPT.days} days.")
            return redirect("intake:queue")
    if attach_form.is_valid():
        with errors_shown_on(attach_form):
            key = reference_key(attach_form.cleaned_data["reference"])
            if not (case := workable_cases(user).filter(reference_key=key).first()):
                raise InputError(
                    "Not attached:", [Fault("reference", "you have no case with that reference")]
                )
            unread = triage.attach(user, referral, case)
            return to_case(request, case, "The item is now on this case.", referral, unread)
    record(user, "referral.read", referral.case_id, referral=referral)
    waiting = referral.status == Referral.Status.WAITING
    named, addressed = waiting and referral.name, referral.case
    same_reference = workable_cases(user).filter(reference_key=referral.reference_key)
    context = {
        "item": referral,
        "waiting": waiting,
        "attach_form": attach_form,
        "decline_form": decline_form,
        "meanings_form": meanings_form,
        "form": decline_form if declining else meanings_form if is_explaining else attach_form,
        "repeats": visible_referrals(user).filter(repeated_by=referral).count(),
        "matches": find_matches(user, referral.names, referral.date_of_birth, referral) if named else None,
        "namesake": waiting and (addressed.merged_into or addressed if addressed else same_reference.first()),
        "reports": referral.reports.order_by("pk").values_list("cells", flat=True)[:_REPORTS_SHOWN],
        "held": referral.reports.count(),
        "files": with_outcomes(referral.files.defer("data").order_by("pk")),
        "days_kept": DECLINED_KEPT.days,
    }
    return render(request, "intake/item.html", context)


def undo(request: SignedInRequest, referral_id: int) -> HttpResponse:
    referral, form = visible_referral(request.user, referral_id), UndoForm(posted(request))
    if referral.status not in (Referral.Status.ATTACHED, Referral.Status.DECLINED):
        return redirect(referral)
    decision = Referral.objects.filter(pk=referral.pk).values_list("status", "case", "decided_at")
    confirmation = Confirmation(form, decision.first)
    if form.is_valid():
        with errors_shown_on(form), confirmation.unchanged():
            triage.undo(request.user, referral, form.cleaned_data["reason"])
            messages.success(request, "The item is back in its team’s queue.")
            return redirect("intake:queue")
    record(request.user, "referral.read", referral.case_id, referral=referral)
    return render(request, "intake/undo.html", {"form": form, "item": referral})


def file(request: SignedInRequest, referral_id: int, file_id: int) -> HttpResponseBase:
    """A stranger sent it, so no browser is to show or run it."""
    referral = visible_referral(request.user, referral_id)
    sent = get_object_or_404(referral.files, pk=file_id)
    record(request.user, "referral.download", referral.case_id, referral=referral, file=sent)
    response = download(bytes(sent.data), sent.name)
    response["Content-Type"] = "application/octet-stream"
    return response


def to_case(
    request: SignedInRequest, case: Case, message: str, referral: Referral | None, unread: int
) -> HttpResponse:
    told = visible_referrals(request.user).exclude(summary="")
    if referral and (filed := told.filter(pk=referral.pk).first()):
        link = reverse("documents:from-note", args=[case.pk, filed.carried["notes"][0]])
        words = '{} The referral’s text is not assessed until you <a href="{}">enter its facts</a>.'
        message = format_html(words, message, link)
    messages.success(request, message)
    response = redirect_to_case(request.user, case)
    if unread:
        messages.warning(
            request,
            f"{counted(unread, 'report')} from intake could not be added. "
            "The case has a note of what arrived and why it does not count.",
        )
    return response
