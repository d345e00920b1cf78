"""The threat landscape."""

from dataclasses import asdict

from django.http import HttpResponseBase
from django.shortcuts import redirect

from casebayes.web.cases.shadow import shows_figures
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on
from casebayes.web.panel.forms.planning import ScopeForm
from casebayes.web.panel.services.beliefs import NotReadyError
from casebayes.web.panel.services.landscapes import history_at_hand, named_in, survey
from casebayes.web.panel.tasks import replay_history
from casebayes.web.panel.views.common import page


@shows_figures
def landscape(request: SignedInRequest) -> HttpResponseBase:
    user, form = request.user, ScopeForm(request.GET, request.user)
    if not form.is_valid():
        return page(request, "landscape", "landscape", form=form)
    scope = form.scope
    if request.method == "POST":
        url = request.get_full_path()
        return redirect(enqueue(user, replay_history, "The caseload over time", scope=asdict(scope), url=url))
    past, found = history_at_hand(user, scope), None
    with errors_shown_on(form):
        try:
            found = survey(user, scope, form.cleaned_data["inflow"] or 0, past or ())
        except NotReadyError as error:
            return page(request, "waiting", "landscape", waiting=error.waiting)
    as_pdf = found and "pdf" in request.GET
    record(user, "landscape.export" if as_pdf else "landscape.read", named_in(user, scope))
    if found and as_pdf:
        return download(found.to_pdf(), f"threat-landscape-{found.as_of}.pdf")
    report = found and found.to_document()
    return page(request, "landscape", "landscape", form=form, report=report, lacks_history=past is None)
