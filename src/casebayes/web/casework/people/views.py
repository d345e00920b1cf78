from datetime import date
from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from casebayes.reporting.quantities import listed
from casebayes.web.cases.attention.reason import DAYS_OF_NOTICE
from casebayes.web.cases.models import Case
from casebayes.web.casework.casefile.forms.rows import CIRCUMSTANCE
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import done, saved, show
from casebayes.web.casework.casefile.views.rows import first_choices, preview
from casebayes.web.casework.people import forms, key_dates, links, merge, parties, safety_plans
from casebayes.web.casework.people.at_risk import dates_to_come, standing_parties
from casebayes.web.casework.people.circumstances import record_circumstance
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.people.merge_records import new_names
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.casework.people.network_svg import network_svg
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import SUPERVISORS, visible_case, visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.forms import errors_shown_on, posted, retype

_PAGE = "people:page"


def page(request: SignedInRequest, case: Case) -> HttpResponse:
    user, standing = request.user, standing_parties(case)
    due = {each.pk: safety_plans.why_due(each) for each in safety_plans.due_for_review().filter(case=case)}
    network = links.network_of(user, case)
    linked = [(link, links.far_end(link, case)) for link in links.links_of(user, case)]
    merges = case.merges.filter(undone_at=None, absorbed__in=visible_cases(user))
    if others := {*network.cases[1:], *(other for _, other in linked), *(each.absorbed for each in merges)}:
        record(user, "case.network", sorted(other.pk for other in others))
    return show(
        request,
        case,
        "people/page.html",
        at_risk=[(each, due.get(each.pk)) for each in standing if each.kind in Party.AT_RISK],
        others=[each for each in standing if each.kind not in Party.AT_RISK],
        dates=dates_to_come(case),
        links=linked,
        network=network,
        drawing=network_svg(network) if network.ties else "",
        merges=merges,
        may_merge=SUPERVISORS.admits(user),
    )


def add_party(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.PartyForm(posted(request))
    if saved(form, partial(parties.add_party, request.user, case)):
        return done(request, case, "Added to the case.", _PAGE)
    intro = "Nobody recorded here is scored or changes a figure. An associate needs no case of their own."
    return show(request, case, "form", form=form, heading="Add a person or place", intro=intro)


def add_key_date(request: SignedInRequest, case: Case) -> HttpResponse:
    form = forms.KeyDateForm(case, posted(request))
    if saved(form, partial(key_dates.add_key_date, request.user, case)):
        return done(request, case, "The date was added.", _PAGE)
    intro = f"It goes on Today from {DAYS_OF_NOTICE} days before."
    if counted := [
        kind
        for kind in KeyDate.Kind.values
        if key_dates.rows_for(kind, live_version(case.model_id).definition)
    ]:
        intro += f" The forecast allows for any {listed(counted)}, so enter each only here."
    return show(request, case, "form", form=form, heading="Add a key date", intro=intro)


def move_key_date(request: SignedInRequest, case: Case, date_id: int) -> HttpResponse:
    key_date = get_object_or_404(case.key_dates, pk=date_id)
    form = forms.MoveDateForm(posted(request), initial={"date": key_date.date, "text": key_date.text})
    if saved(form, partial(key_dates.move_key_date, request.user, key_date)):
        return done(request, case, "The date was changed. The earlier one stays on the timeline.", _PAGE)
    return show(
        request, case, "form", form=form, heading="Move a key date", intro=key_date.get_kind_display()
    )


def safety_plan(request: SignedInRequest, case: Case, party_id: int) -> HttpResponse:
    party = get_object_or_404(case.parties.filter(kind__in=Party.AT_RISK), pk=party_id)
    form = forms.SafetyPlanForm(party, posted(request))
    if saved(form, partial(safety_plans.write_safety_plan, request.user, party)):
        return done(request, case, "The safety plan is in force.", _PAGE)
    if rival := party.safety_plan if form.non_field_errors() else None:
        retype(form, {"replaces": rival.pk})
    due = safety_plans.due_for_review().filter(pk=party.pk, is_missing=False).first()
    return show(
        request,
        case,
        "people/safety_plan.html",
        form=form,
        party=party,
        rival=rival,
        due=due and safety_plans.why_due(due),
    )


def circumstance(request: SignedInRequest, case: Case) -> HttpResponse:
    model = live_version(case.model_id).definition
    form = forms.CircumstanceForm(model, CIRCUMSTANCE, posted(request), first_choices(request))
    if "preview" in request.POST:
        return preview(request, case, form)

    def save(check_on: date | None, release_on: date | None, **_: object) -> None:
        record_circumstance(request.user, case, check_on=check_on, release_on=release_on, **form.cells())

    if saved(form, save):
        route = "people:circumstance" if "another" in request.POST else "casework:case"
        return done(request, case, "The circumstance was saved.", route)
    return show(
        request, case, "people/circumstance.html", form=form, model=model, heading=CIRCUMSTANCE.heading
    )


def check_restraint(request: SignedInRequest, case: Case) -> HttpResponse:
    """The form for a circumstance, with the restraint in force chosen."""
    chosen = [("signal", each.signal) for each in CaseSnapshot(case).circumstances[:1]]
    return redirect(reverse("people:circumstance", args=[case.pk], query=chosen))


def end_party(request: SignedInRequest, case: Case, party_id: int) -> HttpResponse:
    parties.end_party(request.user, get_object_or_404(case.parties, pk=party_id))
    return done(request, case, "Taken off the list. The entry stays on the timeline.", _PAGE)


def cancel_key_date(request: SignedInRequest, case: Case, date_id: int) -> HttpResponse:
    key_dates.cancel_key_date(request.user, get_object_or_404(case.key_dates, pk=date_id))
    return done(request, case, "The date is cancelled. It stays on the timeline.", _PAGE)


def add_link(request: SignedInRequest, case: Case) -> HttpResponse:
    def save(other: str, kind: str, reason: str) -> None:
        links.add_link(request.user, case, links.other_case(request.user, case, other), kind, reason)

    if saved(form := forms.CaseLinkForm(posted(request)), save):
        return done(request, case, "The cases are linked.", _PAGE)
    intro = "A link changes no figure on either case. Only a person’s own conduct does."
    return show(request, case, "form", form=form, heading="Link to another case", intro=intro)


def remove_link(request: SignedInRequest, case: Case, link_id: int) -> HttpResponse:
    links.remove_link(request.user, get_object_or_404(links.links_of(request.user, case), pk=link_id))
    return done(request, case, "The link was removed.", _PAGE)


def merge_page(request: SignedInRequest, case: Case) -> HttpResponse:
    """First name the other case; then see what would happen, and confirm."""
    naming, other = forms.OtherCaseForm(request.GET if "other" in request.GET else None), None
    if naming.is_valid():
        with errors_shown_on(naming):
            other = links.other_case(request.user, case, naming.cleaned_data["other"])
            merge.require_mergeable(case, other)
    if other is None or naming.errors:
        return show(request, case, "people/choose_merge.html", form=naming)
    plan = plan_merge(case, other)
    form = forms.MergeForm(plan, posted(request))
    both = Case.objects.filter(pk__in=(case.pk, other.pk)).order_by("pk")
    confirmation = Confirmation(form, lambda: list(both.values_list("revision", "edits")))

    def save(reason: str, same: list[tuple[int, int]]) -> None:
        with confirmation.unchanged():
            merge.merge_cases(request.user, case, other, reason, same)

    if saved(form, save):
        return done(request, case, "The cases are merged. This one carries on for both.")
    record(request.user, "case.read", other)
    model = live_version(case.model_id).definition
    return show(
        request,
        case,
        "people/merge.html",
        form=form,
        other=other,
        plan=plan,
        names=new_names(case, other),
        model=model,
    )


def undo_merge(request: SignedInRequest, case: Case, merge_id: int) -> HttpResponse:
    found = get_object_or_404(case.merges, pk=merge_id)
    other = visible_case(request.user, found.absorbed_id)
    form = forms.UndoMergeForm(
        merge.added_since(found), live_version(case.model_id).definition, posted(request)
    )
    if saved(form, partial(merge.undo_merge, request.user, found)):
        return done(request, case, "The merge is undone.", _PAGE)
    intro = (
        f"Case {other.reference} will stand alone again, with any corrections made to its reports meanwhile. "
        "Its reports will stop counting here. Notes, files and decisions added since stay here."
    )
    return show(request, case, "form", form=form, heading="Undo the merge", intro=intro, button="Undo it")
