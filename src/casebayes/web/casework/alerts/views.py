from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from casebayes.web.casework.alerts.models import AlertKind, Failure
from casebayes.web.casework.alerts.outbox import FAILURES_KEPT, mail_is_on, queue_test, recent_failures
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of


class DigestForm(forms.Form):
    daily_digest = forms.BooleanField(
        label="Also send me a daily digest", required=False, help_text="Counts of what waits, each morning."
    )


def own(request: SignedInRequest) -> HttpResponse:
    form = DigestForm(posted(request), initial={"daily_digest": request.user.daily_digest})
    if form.is_valid():
        with writing():
            User.objects.filter(pk=request.user.pk).update(**form.cleaned_data)
        messages.success(request, "Your choice is saved.")
        return redirect("alerts:own")
    return render(request, "alerts/own.html", {"form": form, "is_on": mail_is_on()})


def delivery(request: SignedInRequest) -> HttpResponse:
    form = forms.Form(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            queue_test(request.user)
            messages.success(
                request, "The test will be sent within a minute. If it fails, it is listed here."
            )
            return redirect("alerts:delivery")
    page = page_of(request, recent_failures(request.user))
    context = {
        "form": form,
        "is_on": mail_is_on(),
        "page": page,
        "failures": [(each, AlertKind(each["kind"]).label, Failure(each["failure"]).label) for each in page],
        "days": FAILURES_KEPT.days,
        "without_address": CASEWORKERS.users().filter(email=""),
    }
    return render(request, "alerts/delivery.html", context)
