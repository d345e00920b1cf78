"""What the panel's pack needs from the records, beyond the proposal."""

from datetime import timedelta

from django.db.models import OuterRef, Subquery

from casebayes.decision.report.pack import Agenda, Decided, Movement
from casebayes.web.cases.models import Decision, Estimate, Status
from casebayes.web.core.accounts.models import User
from casebayes.web.panel.services.archive import restore
from casebayes.web.panel.services.proposals import PlanningInputs, team_cases

_USUAL_GAP = timedelta(days=7)


def agenda_for(user: User, inputs: PlanningInputs, horizon: int) -> Agenda:
    """What has happened since the last plan, or in the past week if that was today's or there is none."""
    cases, last = team_cases(user, inputs.team), inputs.last_plan
    since = last.adopted_on if last and last.adopted_on < inputs.as_of else inputs.as_of - _USUAL_GAP
    if last and since == last.adopted_on:
        then = Subquery(last.entries.filter(case=OuterRef("pk")).values("estimate__risk"))
    else:
        earlier = Estimate.objects.filter(case=OuterRef("pk"), as_of__lte=since)
        then = Subquery(earlier.order_by("-as_of", "-pk").values("risk")[:1])
    still_open = cases.filter(status=Status.OPEN).annotate(then=then)
    movements = [
        Movement(reference, before, now, tuple(flags.split()))
        for reference, before, now, flags in still_open.values_list("reference", "then", "risk", "flag_kinds")
    ]
    decisions = Decision.objects.filter(case__in=cases, created_at__date__gte=since)
    if last and since == last.adopted_on:
        decisions = decisions.filter(created_at__gt=last.created_at)
    return Agenda(
        team=inputs.team.name,
        as_of=inputs.as_of,
        since=since,
        horizon_days=horizon,
        names=dict(cases.values_list("reference", "subject__name")),
        movements=movements,
        closed=list(cases.filter(closed_on__gt=since).values_list("reference", flat=True)),
        without_policy=[case.reference for case in inputs.without_policy],
        decisions=[
            Decided(each.case.reference, each.author.name, each.summary, each.option, each.advised_option)
            for each in decisions.select_related("case", "author").order_by("pk")
        ],
        last_plan=restore(user, last).plan if last else None,
    )
