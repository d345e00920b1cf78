"""What the views of a case share."""

from collections.abc import Callable
from functools import wraps

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from casebayes.errors import InputError
from casebayes.reporting.quantities import one_total
from casebayes.web.cases.models import Case
from casebayes.web.cases.redirects import redirect_to_case
from casebayes.web.casework.casefile.forms.records import PastDayForm
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.forms import errors_shown_on

Page = tuple[str, dict[str, object]]

_CASE_CHANGED = (
    "The case has changed since you opened this page, so nothing was saved. "
    "See what is new on its timeline, then send this again."
)


def show(request: SignedInRequest, case: Case, template: str, **context: object) -> HttpResponse:
    """Draw a page about a case, and log that it was read."""
    on = context.get("on")
    record(request.user, "case.read", case, **({"known_on": on} if on else {}))
    may_change = CASEWORKERS.admits(request.user) and not on
    name = template if template.endswith(".html") else f"casework/{template}.html"
    with one_total(case.risk, case.risk_at_large):
        return render(request, name, {"case": case, "may_change": may_change, **context})


def on_any_day(page: Callable[[SignedInRequest, CaseSnapshot], Page]) -> Callable[..., HttpResponse]:
    """A view of the case now or, given ``?on=``, as it was known on a past day."""

    @wraps(page)
    def view(request: SignedInRequest, case: Case) -> HttpResponse:
        form = PastDayForm(request.GET)
        if form.is_valid():
            with errors_shown_on(form):
                snapshot = CaseSnapshot(case, form.cleaned_data["on"])
        if form.errors:
            return show(request, case, "no_such_day", form=form)
        shared = {"snapshot": snapshot, "on": snapshot.on, "model": snapshot.version.definition}
        with one_total(case.risk, case.risk_at_large):
            template, context = page(request, snapshot)
            return show(request, case, template, **shared, **context)

    return view


def saved(form: forms.BaseForm, save: Callable[..., object]) -> bool:
    """Call ``save`` with a valid form's answers. What it refuses is shown on the form."""
    if form.is_valid():
        with errors_shown_on(form):
            save(**form.cleaned_data)
            return True
    return False


def confirmed(
    form: forms.BaseForm, case: Case, save: Callable[..., object], *, whole_file: bool = False
) -> bool:
    """Like ``saved``, but refuses the form if the case's rows or model have changed since its page was drawn.

    With ``whole_file``, so does any other change to the case, such as a note or a dissent.
    """

    def shown() -> object:
        case.refresh_from_db()
        return case.revision, whole_file and case.changed_at

    confirmation = Confirmation(form, shown, _CASE_CHANGED)

    def save_if_unchanged(**answers: object) -> None:
        with confirmation.unchanged():
            save(**answers)

    return saved(form, save_if_unchanged)


def problems_with(form: forms.BaseForm) -> list[str]:
    """A form's errors, for a preview that stands apart from its fields."""
    named = [f"{str(field.label).rstrip('?')}: {error}" for field in form for error in field.errors]
    return [*map(str, form.non_field_errors()), *named]


def problems_in(error: InputError) -> list[str]:
    return [fault.problem for fault in error.faults] or [error.summary]


def done(request: SignedInRequest, case: Case, message: str, route: str = "casework:case") -> HttpResponse:
    messages.success(request, message)
    return redirect_to_case(request.user, case, route)
