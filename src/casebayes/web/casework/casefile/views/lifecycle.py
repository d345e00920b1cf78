"""A case's details, and reopening it."""

from functools import partial

from django.http import HttpResponse

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.details import LABELS
from casebayes.web.cases.services.lifecycle import edit_case, reopen_case
from casebayes.web.casework.casefile.forms.details import DetailsForm
from casebayes.web.casework.casefile.forms.records import StatusForm
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import Page, done, on_any_day, saved, show
from casebayes.web.core.access import workable_case
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted

_MOST_EDITS = 50


@on_any_day
def details(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    edits = snapshot.known(snapshot.case.edit_history.select_related("author")).order_by("-pk")[:_MOST_EDITS]
    return "details", {
        "details": [(label, snapshot.details[name]) for name, label in LABELS.items()],
        "edits": [(edit, [(LABELS[name], was) for name, was in edit.before.items()]) for edit in edits],
    }


def edit(request: SignedInRequest, case: Case) -> HttpResponse:
    if (data := posted(request)) is None:
        form = DetailsForm(request.user, case)
    else:
        with writing():
            case = workable_case(request.user, case.pk)
            form = DetailsForm(request.user, case, data)
            if saved(form, partial(edit_case, request.user, case, case.edits)):
                return done(request, case, "The details were saved.", "casework:details")
    return show(request, case, "form", form=form, heading="Edit the details")


def reopen(request: SignedInRequest, case: Case) -> HttpResponse:
    form = StatusForm(posted(request))
    if saved(form, partial(reopen_case, request.user, case)):
        return done(request, case, "The case is open again.")
    return show(request, case, "reopen", form=form)
