"""The advice tab of a case."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from casebayes.decision.report.advice import main_section, workings_section
from casebayes.web.cases.attention import PRESSING, reasons_for
from casebayes.web.cases.models import Case
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted, retype
from casebayes.web.panel.forms.planning import ChoiceForm
from casebayes.web.panel.services.advice import AdviceChangedError, advice_on, decide
from casebayes.web.panel.services.in_force import OptionLabels, shortfalls

_DECISIONS_SHOWN = 5


@shows_figures
def advice(request: SignedInRequest, case: Case) -> HttpResponse:
    if (data := posted(request)) is not None:
        CASEWORKERS.require(request.user)
    shown = advice_on(request.user, case)
    form = ChoiceForm(data, shown) if shown and CASEWORKERS.admits(request.user) else None
    if shown and form and form.is_valid():
        given = form.cleaned_data
        retype(form, {"seal": shown.seal})
        with errors_shown_on(form):
            if given["seal"] != shown.seal:
                raise AdviceChangedError
            decide(
                request.user,
                shown,
                given["option"],
                given["reason"],
                set_review=given.get("set_review", False),
            )
            messages.success(request, "The decision is recorded, and the option is in force.")
            return redirect("panel:advice", case.pk)
    record(request.user, "case.read_advice", case)
    label = OptionLabels([shown.policy.definition] if shown else [])
    decisions = case.decisions.exclude(option="").select_related("author").order_by("-created_at", "-pk")
    rulings = case.rulings.filter(lifted_at=None).select_related("author")
    context: dict[str, object] = {
        "case": case,
        "shown": shown,
        "form": form,
        "unsaved": data.get("reason") if data and not shown else "",
        "reasons": shown.reasons if shown else reasons_for(request.user, [case.pk], PRESSING)[case.pk],
        "shortfall": shown and shortfalls([case.pk], label).get(case.pk),
        "in_force": shown and label(shown.in_force),
        "rulings": [(each, label(each.option)) for each in rulings],
        "decisions": [
            (each, label(each.option), label(each.advised_option)) for each in decisions[:_DECISIONS_SHOWN]
        ],
    }
    if shown and shown.advice:
        context |= {"main": main_section(shown.advice), "workings": workings_section(shown.advice)}
    return render(request, "panel/advice.html", context)
