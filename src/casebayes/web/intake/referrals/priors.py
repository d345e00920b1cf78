"""A prior for each referral route. It is copied to a case as a row when the case is opened."""

from collections.abc import Sequence

import polars as pl
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.web.cases.models import Case, Report, fold_name
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.opening import CaseToOpen
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, save_checked, writing
from casebayes.web.intake.referrals.models import RoutePrior

SIGNAL = "adjust:prior"


def set_prior(user: User, route: str, model: CaseModel, shares: str, reason: str) -> RoutePrior:
    """Set or replace a route's prior, such as ``calm=0.7 angry=0.3``. Cases opened already keep theirs."""
    SUPERVISORS.require(user)
    reason = require_reason(reason)
    starting_risk(model, shares)
    prior = RoutePrior(
        route=route.strip(),
        route_key=fold_name(route),
        model=model,
        shares=shares,
        reason=reason,
        author=user,
    )
    with writing():
        RoutePrior.objects.filter(route_key=prior.route_key.replace("\0", ""), model=model).delete()
        save_checked(prior)
        record(user, "route_prior.set", prior=prior, model=model)
    return prior


def remove_prior(user: User, prior: RoutePrior) -> None:
    SUPERVISORS.require(user)
    with writing():
        record(user, "route_prior.remove", prior=prior, model=prior.model_id)
        prior.delete()


def known_routes() -> list[str]:
    return sorted(dict(RoutePrior.objects.values_list("route_key", "route")).values(), key=fold_name)


def starting_risk(model: CaseModel, shares: str | None = None) -> float | None:
    """The risk of a case that opens today with this prior, or with the model's own, and no evidence."""
    today = timezone.localdate()
    rows = [("opened", None), *([] if shares is None else [(SIGNAL, shares)])]
    frame = pl.DataFrame(rows, schema={"signal": pl.String, "value": pl.String}, orient="row")
    try:
        assessment = assess_rows(
            frame.with_columns(case=pl.lit("new"), date=today), live_version(model), today
        )
    except InputError as error:
        raise InputError("Nothing was saved:", [Fault("shares", f.problem) for f in error.faults]) from error
    return assessment["new"].risk


def apply_at_opening(user: User, news: Sequence[CaseToOpen], cases: Sequence[Case], **_: object) -> None:
    priors = {(each.route_key, each.model_id): each for each in RoutePrior.objects.select_related("author")}
    applied = [
        (prior, new, case)
        for new, case in zip(news, cases, strict=True)
        if (prior := priors.get((fold_name(case.route), case.model_id)))
    ]
    for prior in {prior for prior, _, _ in applied}:
        try:
            starting_risk(prior.model, prior.shares)
        except InputError as error:
            problem = (
                f"the prior for {quote(prior.route)} no longer fits the model; a supervisor must set it again"
            )
            raise InputError("No case was opened:", [Fault("route", problem)]) from error
    Report.objects.bulk_create(
        Report(
            case=case,
            date=new.opened_on,
            recorded=new.recorded,
            signal=SIGNAL,
            value=prior.shares,
            note=f"The prior for the route “{prior.route}”, set by {prior.author}: {prior.reason}",
            author=user,
        )
        for prior, new, case in applied
    )
