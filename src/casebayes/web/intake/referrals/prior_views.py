"""Pages on which supervisors set the prior for each referral route."""

from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.errors import InputError
from casebayes.reporting.cautions import provenance
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.intake.referrals import priors
from casebayes.web.intake.referrals.forms import PriorForm
from casebayes.web.intake.referrals.models import RoutePrior


def routes(request: SignedInRequest) -> HttpResponse:
    rows, records = [], {}
    for prior in RoutePrior.objects.select_related("model", "author").order_by("route_key", "model"):
        risk = None
        with suppress(InputError):
            risk = priors.starting_risk(prior.model, prior.shares)
        definition = live_version(prior.model).definition
        rows.append((prior, risk, priors.starting_risk(prior.model), definition.illustrative))
        if definition.learned:
            records[prior.model] = provenance(definition)[0]
    return render(
        request,
        "intake/routes.html",
        {"rows": rows, "records": records, "models": usable_models(), "horizon": settings.HORIZON_DAYS},
    )


def set_prior(request: SignedInRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(usable_models(), pk=model_id)
    chosen = request.GET.get("prior")
    prior = next((each for each in RoutePrior.objects.filter(model=model) if str(each.pk) == chosen), None)
    prior = prior or RoutePrior()
    initial = {"route": prior.route, "reason": prior.reason}
    form = PriorForm(live_version(model).definition, prior.shares, posted(request), initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            data = form.cleaned_data
            priors.set_prior(request.user, data["route"], model, data["shares"], data["reason"])
            messages.success(request, "The prior is set. It applies to cases opened from now on.")
            return redirect("intake:routes")
    return render(request, "intake/prior.html", {"form": form, "model": model})


def remove_prior(request: SignedInRequest, prior_id: int) -> HttpResponse:
    priors.remove_prior(request.user, get_object_or_404(RoutePrior, pk=prior_id))
    messages.success(request, "The prior is removed. Cases opened with it keep it.")
    return redirect("intake:routes")
