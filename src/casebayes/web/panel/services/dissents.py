"""Keeping a dissent that compares people from readers who may see only one of them."""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from casebayes.web.cases.models import Case, Decision, Dissent
from casebayes.web.cases.names import NameFinder, former_names
from casebayes.web.cases.words import fold, words_of
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import save_checked
from casebayes.web.panel.models import AdoptedPlan, Minute, PlanDissent, PlanEntry

ON_THE_PLAN_ALONE = (
    "Their words may name someone else, so they are kept with the panel’s record, for supervisors."
)
WITHHELD = "Withheld, because it may name someone whose case you cannot see."


def text_for_case_file(dissent: Any) -> str:
    """A case's readers may be barred from any other, so one word of another's name keeps the text off it.

    A migration calls this too, with its own ``PlanDissent`` model.
    """
    case = dissent.case
    team = dissent.plan.team_id if dissent.plan_id else case.team_id
    others = type(case)._base_manager.filter(team=team).exclude(subject=case.subject_id)
    rest = _without(case.subject.name, dissent.text)
    return ON_THE_PLAN_ALONE if _names_any(rest, others) else str(dissent.text)


def file_dissent(user: User, dissent: PlanDissent, occasion: str, decision: Decision | None = None) -> None:
    """Save a dissent, and put it on its case's own file in the name of whoever dissented."""
    save_checked(dissent)
    if dissent.case:
        text = f"On {occasion}: {text_for_case_file(dissent)}"
        Dissent.objects.create(case=dissent.case, author=user, by=dissent.by, decision=decision, text=text)


def worded_dissents(plan: AdoptedPlan, visible: QuerySet[Case]) -> list[str]:
    """The dissents from a plan that a reader may see, each with its author and case."""
    dissents = plan.dissents.filter(Q(case=None) | Q(case__in=visible)).select_related("case__subject")
    return [
        f"{each.by}{f', on {each.case.reference}' if each.case else ''}: "
        + text_for_reader(each, plan.team_id, visible)
        for each in dissents.order_by("pk")
    ]


def text_for_reader(dissent: PlanDissent, team_id: int, visible: QuerySet[Case]) -> str:
    """A dissent as a plan or minutes show it, now that some of the team's cases may be out of sight."""
    entries = PlanEntry.objects.filter(plan=dissent.plan_id)
    if dissent.plan_id is None:
        entries = PlanEntry.objects.filter(plan__team=team_id)
    minuted = Minute.objects.filter(meeting__team=team_id)
    before_panel = Q(pk__in=entries.values("case")) | Q(pk__in=minuted.values("case"))
    hidden = Case.objects.filter(before_panel).exclude(pk__in=visible)
    own = dissent.case.subject.name if dissent.case else None
    return WITHHELD if _names_any(_without(own, dissent.text), hidden) else dissent.text


def _without(own_name: str | None, text: str) -> str:
    """A person's own full name is no mention of a neighbour who shares their surname."""
    return re.sub(rf"\b{re.escape(own_name)}\b", "…", text, flags=re.IGNORECASE) if own_name else text


def _names_any(text: str, cases: QuerySet[Any]) -> bool:
    """Whether it gives the reference of any of the cases, or any name that its subject has had."""
    closed_up = fold(text).replace("'", "")

    def values(field: str) -> Iterable[Any]:
        return filter(None, cases.values_list(field, flat=True))

    def candidates(found: Iterable[str]) -> list[str]:
        return [each.strip() for each in found if any(word in closed_up for word in words_of(each))]

    names = [*values("subject__name"), *values("subject__aliases__name")]
    for before in values("subject__cases__edit_history__before"):
        names += former_names(before)
    return bool(NameFinder(candidates(names), candidates(values("reference"))).find(text))
