"""Writing notes, decisions, dissent, plans, actions and reviews."""

from datetime import date
from functools import partial

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from casebayes.web.cases.models import Case, Review
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.casework.casefile.forms.records import (
    ActionForm,
    AssignmentForm,
    DecisionForm,
    DissentForm,
    NoteForm,
    OutcomeForm,
    PlanForm,
    ReviewForm,
    SummaryForm,
)
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import confirmed, done, saved, show
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted, retype

_PLAN = "casework:plan"


def add_note(request: SignedInRequest, case: Case) -> HttpResponse:
    form = NoteForm(posted(request))
    if saved(form, partial(records.add_note, request.user, case)):
        return done(request, case, "The note was saved.", "casework:timeline")
    return show(request, case, "add_note", form=form)


def decide(request: SignedInRequest, case: Case) -> HttpResponse:
    form = DecisionForm(posted(request))
    if confirmed(form, case, partial(records.record_decision, request.user, case)):
        return done(request, case, "The decision was recorded.", _PLAN)
    return show(request, case, "decide", form=form, estimate=current_estimate(case))


def dissent(request: SignedInRequest, case: Case) -> HttpResponse:
    form = DissentForm(case, posted(request), initial={"decision": request.GET.get("decision")})
    if saved(form, partial(records.record_dissent, request.user, case)):
        return done(request, case, "Your dissent was recorded.", _PLAN)
    return show(request, case, "form", form=form, heading="Record dissent")


def set_plan(request: SignedInRequest, case: Case) -> HttpResponse:
    plans = CaseSnapshot(case).plans
    plan = plans.first()
    initial = {"text": plan and plan.text, "review_on": case.review_on, "replaces": plan and plan.pk}
    form = PlanForm(posted(request), initial=initial)
    if saved(form, partial(records.set_plan, request.user, case)):
        return done(request, case, "The plan is in force.", _PLAN)
    if rival := plans.first() if form.non_field_errors() else None:
        retype(form, {"replaces": rival.pk})
    heading = "Revise the plan" if plan else "Write a management plan"
    return show(request, case, "set_plan", form=form, heading=heading, rival=rival)


def set_summary(request: SignedInRequest, case: Case) -> HttpResponse:
    summaries = CaseSnapshot(case).summaries
    summary = summaries.first()
    form = SummaryForm(
        posted(request), initial={"text": summary and summary.text, "replaces": summary and summary.pk}
    )
    if saved(form, partial(records.set_summary, request.user, case)):
        return done(request, case, "The summary was saved.")
    if rival := summaries.first() if form.non_field_errors() else None:
        retype(form, {"replaces": rival.pk})
    return show(request, case, "set_plan", form=form, heading="Sum up the case", rival=rival)


def reassign_action(request: SignedInRequest, case: Case, action_id: int) -> HttpResponse:
    action = get_object_or_404(case.actions, pk=action_id)
    form = AssignmentForm(case, posted(request), action)
    if saved(form, partial(records.reassign_action, request.user, action)):
        return done(request, case, "The action was reassigned.", _PLAN)
    return show(request, case, "form", form=form, heading="Reassign an action", intro=action.text)


def add_action(request: SignedInRequest, case: Case) -> HttpResponse:
    form = ActionForm(case, posted(request))
    if saved(form, partial(records.add_action, request.user, case)):
        return done(request, case, "The action was added.", _PLAN)
    return show(request, case, "form", form=form, heading="Add an action")


def complete_action(request: SignedInRequest, case: Case, action_id: int) -> HttpResponse:
    action, form = get_object_or_404(case.actions, pk=action_id), OutcomeForm(posted(request))
    if saved(form, partial(records.complete_action, request.user, action)):
        return done(request, case, "The action is done.", _PLAN)
    return show(request, case, "form", form=form, heading="Mark an action as done", intro=action.text)


def review(request: SignedInRequest, case: Case) -> HttpResponse:
    def complete(outcome: str, review_on: date | None, owed: QuerySet[Review]) -> None:
        records.complete_review(request.user, case, outcome, review_on, [each.pk for each in owed])

    form = ReviewForm(case, posted(request))
    if confirmed(form, case, complete):
        return done(request, case, "The review was recorded.", _PLAN)
    return show(
        request, case, "review", form=form, snapshot=CaseSnapshot(case), estimate=current_estimate(case)
    )
