"""How the team's levels of concern and the model's figures each did, while the figures were hidden."""

import polars as pl
from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from casebayes.validation.shadow_trial import FEWEST_OF_EACH_OUTCOME, ShadowTrial, shadow_trial
from casebayes.web.cases.models import Concern, ConcernRating, ShadowPeriod
from casebayes.web.cases.shadow import require_figures, shows_figures
from casebayes.web.core.access import among, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.modelling.accuracy.track_record import events_of

_LOOK = {"case": pl.Int64, "date": pl.Date, "level": pl.Int64, "risk": pl.Float64}


def trial_for(user: User) -> ShadowTrial:
    """Each visible case counts once, by the first level that was set on it in shadow mode."""
    require_figures(user)
    cases, at = visible_cases(user).filter(merged_into=None), OuterRef("created_at")
    unseen = ShadowPeriod.objects.filter(Q(ended_at=None) | Q(ended_at__gt=at), started_at__lte=at)
    blind = ConcernRating.objects.filter(
        among(cases), Exists(unseen), estimate__risk__isnull=False, estimate__horizon=settings.HORIZON_DAYS
    )
    first = ConcernRating.objects.filter(
        pk__in=blind.values("case").annotate(first=Min("pk")).values("first")
    )
    own_figure = Coalesce("estimate__risk_without_override", "estimate__risk")
    looks = [
        (case, timezone.localdate(when), level, risk)
        for case, when, level, risk in first.values_list("case", "created_at", "level", own_figure)
    ]
    events = events_of(cases.filter(pk__in=first.values("case")), False)
    record(user, "shadow.report", cases_rated=len(looks))
    frame = pl.DataFrame(looks, schema=_LOOK, orient="row")
    return shadow_trial(frame, events, timezone.localdate(), settings.HORIZON_DAYS)


@shows_figures
def page(request: SignedInRequest) -> HttpResponse:
    trial = trial_for(request.user)
    context = {
        "trial": trial,
        "levels": [(Concern(each.level).label, each) for each in trial.levels],
        "rankers": [("The team’s level of concern", trial.team), ("The model’s figure", trial.model)],
        "horizon": settings.HORIZON_DAYS,
        "fewest": FEWEST_OF_EACH_OUTCOME,
    }
    return render(request, "accuracy/shadow.html", context)
