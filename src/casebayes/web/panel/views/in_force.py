"""The list of options in force, for everyone who works the cases."""

from django.db.models import Count
from django.http import HttpResponse

from casebayes.web.cases.models import Status
from casebayes.web.cases.services.estimates import refresh_some
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.models import Ruling
from casebayes.web.panel.services.beliefs import MOST_WHILE_WAITING
from casebayes.web.panel.services.in_force import OptionLabels, shortfalls
from casebayes.web.panel.services.policies import live_policies
from casebayes.web.panel.services.urgency import urgent_leads
from casebayes.web.panel.views.common import page


def in_force(request: SignedInRequest) -> HttpResponse:
    user, show, mine = request.user, request.GET.get("show", ""), "mine" in request.GET
    label = OptionLabels(policy.definition for policy in live_policies().values())
    # Adopting a plan leaves its cases' estimates out of date.
    waiting = refresh_some(visible_cases(user), MOST_WHILE_WAITING)
    cases = visible_cases(user).filter(status=Status.OPEN, estimate__option__gt="")
    cases = cases.filter(owner=user) if mine else cases
    counts = dict(cases.order_by("estimate__option").values_list("estimate__option").annotate(Count("pk")))
    cases = cases.filter(estimate__option=show) if show in counts else cases
    columns = ("pk", "reference", "subject__name", "owner__name", "estimate__option")
    listed = page_of(request, cases.order_by("reference_key").values_list(*columns))
    ids = [row[0] for row in listed]
    short = {} if figures_hidden(user) else shortfalls(ids, label)
    ruled = set(Ruling.objects.filter(case__in=ids, lifted_at=None).values_list("case", flat=True))
    leads = urgent_leads(user, cases.filter(pk__in=ids))
    rows = [
        (pk, reference, name, owner, label(option), pk in ruled, leads.get(reference), short.get(pk))
        for pk, reference, name, owner, option in listed
    ]
    record(user, "panel.read_in_force", ids)
    choices = [(option, label(option), count) for option, count in counts.items()]
    return page(
        request,
        "in_force",
        "in-force",
        page=listed,
        rows=rows,
        choices=choices,
        show=show,
        mine=mine,
        waiting=waiting,
    )
