"""Keeping a dissent that compares people from readers who may see only one of them."""

import re
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from casebayes.web.cases.models import Case
from casebayes.web.casework.search.names import NameFinder
from casebayes.web.casework.search.words import fold, words_of
from casebayes.web.panel.models import PlanDissent

ON_THE_PLAN_ALONE = "Their words may name someone else, so they are kept with the plan, for supervisors."
WITHHELD = "Withheld, because it may name someone whose case you cannot see."


def text_for_case_file(dissent: Any) -> str:
    """A case's readers may be barred from any other, so one word of another's name keeps the text off it.

    A migration calls this too, with its own ``PlanDissent`` model.
    """
    case = dissent.case
    others = type(case)._base_manager.filter(team=dissent.plan.team_id).exclude(subject=case.subject_id)
    rest = _without(case.subject.name, dissent.text)
    return ON_THE_PLAN_ALONE if _names_any(rest, others) else str(dissent.text)


def text_for_reader(dissent: PlanDissent, visible: QuerySet[Case]) -> str:
    """A dissent as the plan shows it, now that some of the plan's cases may have moved out of sight."""
    hidden = Case.objects.filter(plan_entries__plan=dissent.plan_id).exclude(pk__in=visible)
    own = dissent.case.subject.name if dissent.case else None
    return WITHHELD if _names_any(_without(own, dissent.text), hidden) else dissent.text


def _without(own_name: str | None, text: str) -> str:
    """A person's own full name is no mention of a neighbour who shares their surname."""
    return re.sub(rf"\b{re.escape(own_name)}\b", "…", text, flags=re.IGNORECASE) if own_name else text


def _names_any(text: str, cases: QuerySet[Any]) -> bool:
    folded = fold(text)

    def candidates(field: str) -> Iterable[str]:
        values = filter(None, cases.values_list(field, flat=True))
        return [value for value in values if any(word in folded for word in words_of(value))]

    names = [*candidates("subject__name"), *candidates("subject__aliases__name")]
    return bool(NameFinder(names, candidates("reference")).find(text))
