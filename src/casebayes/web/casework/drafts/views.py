from contextlib import suppress
from threading import Event
from typing import cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt

from casebayes.errors import InputError
from casebayes.web.casework.drafts import services
from casebayes.web.casework.drafts.models import DRAFTS_KEPT, FormDraft
from casebayes.web.casework.drafts.pages import form_address, typed_in
from casebayes.web.casework.drafts.tickets import ticket_in
from casebayes.web.core.accounts.sessions import SessionStore
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import write_soon
from casebayes.web.core.routing import SignedInRequest

_NO_TICKET = "This page is too old, or your account has changed."


@csrf_exempt
def autosave(request: HttpRequest) -> JsonResponse:
    """Answers at once: 200 if the draft is stored, or 202 if it waits behind another writer.

    With ``?typing`` it puts off the idle time-out; a retry leaves that out. With ``?blank`` the form is
    as it was drawn, and needs no draft.
    """
    if (ticket := ticket_in(request)) is None:
        return JsonResponse({"problem": _NO_TICKET}, status=400)
    typed, stored = typed_in(request), Event()
    try:
        services.check_draft(ticket, typed.answers)
    except InputError as error:
        return JsonResponse({"problem": error.summary}, status=422)

    def store() -> None:
        with suppress(InputError):  # The case has gone meanwhile, which the page's retry will be told.
            if "blank" in request.GET:
                services.finish(ticket, typed.as_autosaved)
            else:
                services.keep(ticket, typed.as_autosaved, typed.answers)
            stored.set()

    write_soon(store)
    if (signed_in := request.user.pk == ticket.author_id) and "typing" in request.GET:
        cast(SessionStore, request.session).renew()
    return JsonResponse({"signed_in": signed_in}, status=200 if stored.is_set() else 202)


@csrf_exempt
def finish_later(request: HttpRequest) -> HttpResponse:
    """The button that keeps a draft and leaves its form. It needs no script."""
    ticket, typed = ticket_in(request), typed_in(request)
    try:
        if ticket is None:
            raise InputError(_NO_TICKET)
        services.keep(ticket, typed.as_sent, typed.answers)
    except InputError as error:
        return render(request, "drafts/refused.html", {"problem": error.summary}, status=400)
    if request.user.pk == ticket.author_id:
        messages.success(request, "Your draft is kept. Nothing goes on file until you finish and save it.")
    return redirect("drafts:list")


def own_drafts(request: SignedInRequest) -> HttpResponse:
    found = list(services.drafts_of(request.user).select_related("case__subject"))
    _record_reading(request, found)
    return render(request, "drafts/list.html", {"drafts": found, "days_kept": DRAFTS_KEPT.days})


def one_draft(request: SignedInRequest, draft_id: int) -> HttpResponse:
    """``?since=KEY`` names the draft that replaces this one as soon as its resumed form is typed in."""
    own, since = services.drafts_of(request.user), request.GET.get("since")
    later = [pk for pk, key in own.values_list("pk", "key") if str(key) == since]
    draft = get_object_or_404(own, pk=later[0] if later else draft_id)
    if request.method == "POST":
        services.discard(draft)
        messages.success(request, "The draft was discarded.")
        return redirect(form_address(draft) if "again" in request.POST else "drafts:list")
    _record_reading(request, [draft])
    return render(request, "drafts/draft.html", {"draft": draft})


def _record_reading(request: SignedInRequest, drafts: list[FormDraft]) -> None:
    if case_ids := {draft.case_id for draft in drafts if draft.case_id}:
        record(request.user, "draft.read", sorted(case_ids))
