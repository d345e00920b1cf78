"""The panel's meeting: its agenda and pack, each case in turn, and the minutes."""

from contextlib import suppress

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone

from casebayes.decision.report.pack import shortened, supporting_sections, with_names
from casebayes.decision.report.plan import led_by, with_leads
from casebayes.errors import InputError
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Document, Heading, Paragraph, to_pdf
from casebayes.reporting.quantities import day, one_total
from casebayes.web.cases.models import Case
from casebayes.web.core.access import figures_hidden
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted, retype
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.forms.meetings import AttendanceForm, ItemForm
from casebayes.web.panel.models import Meeting
from casebayes.web.panel.services import agenda, meetings
from casebayes.web.panel.services.advice import advice_on
from casebayes.web.panel.services.beliefs import NotReadyError
from casebayes.web.panel.services.in_force import OptionLabels
from casebayes.web.panel.services.minutes import MinutedCase, minutes_document, minutes_of, visible_meetings
from casebayes.web.panel.services.policies import live_policies
from casebayes.web.panel.services.proposals import PlanningInputs, gather, supervised_team, team_cases
from casebayes.web.panel.services.urgency import urgent_leads
from casebayes.web.panel.views.common import page, team_view
from casebayes.web.panel.views.proposal import attempt

_MOST_ACTIONS, _MOST_IN_A_PACK = 50, 200


def _inputs(user: User, team: Team) -> PlanningInputs | None:
    """Brings the estimates, and so the red flags, up to date. A meeting never waits for the allocation."""
    with suppress(NotReadyError):
        inputs = gather(user, team)
        return None if figures_hidden(user) else inputs
    return None


def _recorded(user: User, meeting: Meeting | None) -> dict[int, MinutedCase]:
    return {each.case_id: each for each in minutes_of(user, meeting).cases} if meeting else {}


@team_view
def meeting(request: SignedInRequest, team: Team) -> HttpResponse:
    user, sitting = request.user, meetings.sitting(team)
    form = AttendanceForm(posted(request), team, sitting, sitting.chair if sitting else user)
    if form.is_valid():
        given = form.cleaned_data
        retype(form, {"meeting": sitting.pk if sitting else ""})
        with errors_shown_on(form):
            if given["meeting"]:
                seen = get_object_or_404(team.meetings, pk=given["meeting"])
                meetings.set_attendance(user, seen, given["attendees"], given["guests"])
            else:
                meetings.open_meeting(user, team, given["attendees"], given["guests"])
            return redirect("panel:meeting", team.pk)

    inputs, recorded = _inputs(user, team), _recorded(user, sitting)
    plan, problem = attempt(inputs, what_ifs=()) if inputs else (None, None)
    labels, choices = (plan.labels, plan.choices) if plan else ({}, {})
    proposed = {case: labels[option] for case, option in choices.items() if option}
    ids = agenda.agenda_ids(user, team, inputs.reasons if inputs else None)
    actions = agenda.unfinished_actions(user, team)
    listed, owed = page_of(request, ids), list(actions[:_MOST_ACTIONS])
    leads = urgent_leads(user, Case.objects.filter(pk__in=list(listed)))
    proposed |= {case: led_by(lead, proposed[case]) for case, lead in leads.items() if case in proposed}
    still_on = set(ids)
    context = {
        "sitting": sitting,
        "is_old": sitting and sitting.held_on < timezone.localdate(),
        "form": form,
        "horizon": settings.HORIZON_DAYS,
        "actions": [(action, agenda.action_words(action)) for action in owed],
        "more_actions": actions.count() - len(owed),
        "page": listed,
        "items": [
            (item, proposed.get(item.case.reference), recorded.get(item.case.pk))
            for item in agenda.agenda_items(user, list(listed))
        ],
        "settled": [each for pk, each in recorded.items() if pk not in still_on],
        "inputs": inputs,
        "plan": plan,
        "problem": problem,
    }
    shown = {*listed, *(action.case_id for action in owed), *recorded}
    record(user, "panel.read", sorted(shown), team=team)
    with one_total():
        return page(request, "meeting", "meeting", team=team, **context)


def item(request: SignedInRequest, case: Case) -> HttpResponse:
    user, team = request.user, supervised_team(request.user, case.team_id)
    sitting, shown = meetings.sitting(team), advice_on(user, case)
    (on_agenda,) = agenda.agenda_items(user, [case.pk])
    form = ItemForm(posted(request), sitting, case, shown.allowed if shown else None, on_agenda.reasons)
    if form.is_valid():
        retype(form, {"meeting": sitting.pk if sitting else ""})
        with errors_shown_on(form):
            if (seen := team.meetings.filter(pk=form.cleaned_data["meeting"]).first()) is None:
                raise InputError("Nothing was recorded: start the team’s meeting first.")
            meetings.record_item(user, seen, case, form.outcome)
            messages.success(request, f"Recorded on {case.reference}.")
            if "more" in request.POST:
                return redirect("panel:item", case.pk)
            return redirect(reverse("panel:meeting", args=[team.pk]))
    record(user, "panel.read", case, team=team)
    label = OptionLabels(policy.definition for policy in live_policies().values())
    context = {
        "item": on_agenda,
        "horizon": settings.HORIZON_DAYS,
        "sitting": sitting,
        "form": form,
        "recorded": _recorded(user, sitting).get(case.pk),
        "shown": shown,
        "in_force": shown and label(shown.in_force),
        "rulings": [(each, label(each.option)) for each in shown.rulings] if shown else [],
    }
    with one_total():
        return page(request, "item", "meeting", team=team, **context)


def close(request: SignedInRequest, meeting_id: int) -> HttpResponse:
    chosen = get_object_or_404(visible_meetings(request.user), pk=meeting_id)
    try:
        meetings.close_meeting(request.user, chosen)
        messages.success(request, "The meeting is closed, and its minutes are final.")
    except EditConflictError as error:
        messages.warning(request, error.summary)
    return redirect("panel:minutes", chosen.pk)


def minutes(request: SignedInRequest, meeting_id: int) -> HttpResponseBase:
    chosen = get_object_or_404(visible_meetings(request.user), pk=meeting_id)
    found, as_pdf = minutes_of(request.user, chosen), "pdf" in request.GET
    action = "panel.export_minutes" if as_pdf else "panel.read_minutes"
    record(request.user, action, [case.case_id for case in found.cases], meeting=chosen)
    document = minutes_document(found)
    if as_pdf:
        return download(to_pdf(document), f"panel-minutes-{found.held_on}.pdf")
    return page(request, "minutes", "plans", minutes=found, report=document)


@team_view
def pack(request: SignedInRequest, team: Team) -> HttpResponseBase:
    user, today = request.user, timezone.localdate()
    inputs = _inputs(user, team)
    plan, problem = attempt(inputs, what_ifs=True) if inputs else (None, None)
    items = agenda.agenda_items(user, agenda.agenda_ids(user, team))
    actions = list(agenda.unfinished_actions(user, team))
    blocks, shown = agenda.agenda_blocks(actions, items), {each.case.pk for each in items}
    shown |= {action.case_id for action in actions}
    if inputs and plan:
        sections = supporting_sections(agenda.background_for(user, inputs, settings.HORIZON_DAYS), plan)
        blocks += with_leads(sections, urgent_leads(user, team_cases(user, team)))
        shown |= {case.pk for case in inputs.open_cases}
    elif problem:
        blocks += [Heading("3. What is proposed"), Paragraph(problem.summary)]
    names = dict(team_cases(user, team).values_list("reference", "subject__name"))
    document = Document(
        f"Panel pack: {team}",
        shortened(with_names(blocks, names), _MOST_IN_A_PACK),
        f"The agenda for {day(today)}. It names people: keep it as you would their files.",
        ADVICE_ONLY,
    )
    record(user, "panel.export_pack", sorted(shown), team=team)
    return download(to_pdf(document), f"panel-pack-{today}.pdf")
