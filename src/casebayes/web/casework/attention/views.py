from functools import partial

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse

from casebayes.web.cases.attention import deal_with, dealt_with, reasons_of
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.casework.attention.forms import ConcernForm, DealForm
from casebayes.web.casework.casefile.views.pages import done, saved, show
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted, retype


def deal(request: SignedInRequest, case: Case) -> HttpResponse:
    user = request.user
    refresh_after_write(case)
    waiting = reasons_of(user, case)
    answerable = [each for each in waiting if each.takes_an_answer and CASEWORKERS.admits(user)]
    form = DealForm(answerable, posted(request))
    _require_caseworker_to_post(request)
    if saved(form, lambda reasons, outcome: deal_with(user, case, reasons, outcome)):
        return done(request, case, "That is recorded in your name.")
    return show(
        request,
        case,
        "attention/deal.html",
        form=form if answerable or form.is_bound else None,
        others=[each for each in waiting if each not in answerable],
        dealt=dealt_with(user, case),
    )


def concern(request: SignedInRequest, case: Case) -> HttpResponse:
    _require_caseworker_to_post(request)
    ratings = case.ratings.select_related("author").order_by("-pk")
    latest = ratings.first()
    form = ConcernForm(posted(request), initial={"level": case.concern, "replaces": latest and latest.pk})
    if saved(form, partial(set_concern, request.user, case)):
        return done(request, case, "The level of concern is set.")
    if latest and form.non_field_errors():
        retype(form, {"replaces": latest.pk})
    may_set = form.is_bound or (CASEWORKERS.admits(request.user) and not case.is_closed)
    return show(request, case, "attention/concern.html", form=form if may_set else None, ratings=ratings)


def _require_caseworker_to_post(request: SignedInRequest) -> None:
    """Auditors read these pages for their histories."""
    if request.method == "POST" and not CASEWORKERS.admits(request.user):
        raise PermissionDenied
