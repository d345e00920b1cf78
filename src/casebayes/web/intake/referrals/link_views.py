from django.contrib import messages
from django.db.models import Count, F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.intake.referrals.forms import LinkForm
from casebayes.web.intake.referrals.links import links_of, make_link, revoke_link


def links(request: SignedInRequest) -> HttpResponse:
    form = LinkForm(request.user, posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            make_link(request.user, **form.cleaned_data)
            messages.success(request, "The form is on. Give its link to those who should use it.")
            return redirect("intake:links")
    held = links_of(request.user).annotate(received=Count("referrals"))
    shown = [
        (link, request.build_absolute_uri(link.get_absolute_url()))
        for link in held.order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    ]
    return render(request, "intake/links.html", {"form": form, "links": shown})


def revoke(request: SignedInRequest, link_id: int) -> HttpResponse:
    if request.method == "POST":
        revoke_link(request.user, link_id)
        messages.success(request, "The link is revoked.")
        return redirect("intake:links")
    link = get_object_or_404(links_of(request.user), pk=link_id)
    return render(request, "intake/revoke_link.html", {"link": link})
