"""Each analyst's open cases, and their share of the reasons for attention."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from casebayes.web.cases.attention import ReasonKind, count_by_holder
from casebayes.web.cases.models import Case, Estimate
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, figures_hidden, visible_cases
from casebayes.web.core.accounts.models import User


class WorkloadColumn(NamedTuple):
    title: str
    query: str
    """What finds these cases in the caseload."""


_REASONS = {
    "escalations": ("Escalations", ReasonKind.ESCALATION),
    "red_flags": ("Red flags", ReasonKind.RED_FLAG),
    "key_dates": ("Key dates", ReasonKind.KEY_DATE),
    "reviews": ("Overdue reviews", ReasonKind.REVIEW_OVERDUE),
    "actions": ("Overdue actions", ReasonKind.ACTION_OVERDUE),
    "watches": ("Lapsed watches", ReasonKind.LAPSED_WATCH),
    "retention": ("Retention due", ReasonKind.RETENTION),
}
COLUMNS = {
    **{key: WorkloadColumn(title, f"show={kind}") for key, (title, kind) in _REASONS.items()},
    "overrides": WorkloadColumn("Overrides in force", "show=overridden"),
    "unrated": WorkloadColumn("No level of concern", "concern=none"),
}


@dataclass(frozen=True)
class Workload:
    user: User
    open_cases: int
    owns_cases: bool
    counts: dict[str, int]
    """Numbers of cases, by the keys of ``COLUMNS``."""


def workloads(user: User) -> list[Workload]:
    """In order of name: everyone in the supervisor's teams, and anyone else who still holds their work."""
    SUPERVISORS.require(user)
    cases = visible_cases(user)
    owned = (
        cases.order_by()
        .values("owner")
        .annotate(
            open=Count("pk", filter=Q(closed_on=None)),
            unrated=Count("pk", filter=Q(closed_on=None, concern=None)),
        )
    )
    open_cases = Counter({each["owner"]: each["open"] for each in owned})
    held, still_open = (
        count_by_holder(user, cases, [kind for _, kind in _REASONS.values()]),
        cases.filter(closed_on=None),
    )
    counts = {key: held[kind] for key, (_, kind) in _REASONS.items()}
    if not figures_hidden(user):
        overridden = Estimate.objects.filter(risk_without_override__isnull=False)
        counts["overrides"] = _by_owner(still_open.filter(estimate__in=overridden))
    counts["unrated"] = Counter({each["owner"]: each["unrated"] for each in owned})
    colleagues = CASEWORKERS.users().filter(teams__in=user.teams.all())
    holders = {pk for counted in (open_cases, *counts.values()) for pk in counted}
    return [
        Workload(
            each,
            open_cases[each.pk],
            each.pk in open_cases,
            {key: counted[each.pk] for key, counted in counts.items()},
        )
        for each in User.objects.filter(pk__in=holders | set(colleagues.values_list("pk", flat=True)))
    ]


def _by_owner(cases: QuerySet[Case]) -> Counter[int]:
    return Counter(dict(cases.order_by().values_list("owner").annotate(count=Count("pk"))))
