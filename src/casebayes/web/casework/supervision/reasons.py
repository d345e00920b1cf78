"""Reasons for attention from supervision: escalations, closures, handovers and partners to tell."""

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.reporting.quantities import day
from casebayes.web.cases.attention.reason import Description, Source, Step, register
from casebayes.web.cases.models import Disclosure, ReasonKind
from casebayes.web.casework.supervision.closure import signable_closures
from casebayes.web.casework.supervision.handover import unread_handovers
from casebayes.web.casework.supervision.models import Closure, Escalation, Handover
from casebayes.web.casework.supervision.partners import merged_reports_on, untold
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import User


def _escalations(user: User) -> QuerySet[Escalation]:
    return Escalation.objects.filter(answered_at=None).select_related("author")


def _describe_escalation(each: Escalation, user: User) -> Description:
    step = Step("Get a supervisor to answer", "casework:case")
    if SUPERVISORS.admits(user):
        step = Step("Answer the escalation", "supervision:acknowledge", (each.pk,))
    return Description(each.pk, f"{each.author}: {each.reason}", timezone.localdate(each.created_at), step)


def _describe_closure(each: Closure, user: User) -> Description:
    step = Step("Sign off or refuse", "supervision:sign-off", (each.pk,))
    return Description(each.pk, f"{each.author}: {each.reason}", timezone.localdate(each.created_at), step)


def _describe_handover(each: Handover, user: User) -> Description:
    step = Step("Read the case", "casework:case")
    return Description(each.pk, f"From {each.giver}: {each.note}", timezone.localdate(each.created_at), step)


def _misinformed(user: User, upheld: frozenset[int], fallen: frozenset[int]) -> QuerySet[Disclosure]:
    return Disclosure.objects.filter(pk__in=untold(upheld, fallen).values("disclosure"))


def _describe_misinformed(each: Disclosure, user: User) -> Description:
    briefed_on = day(timezone.localdate(each.created_at))
    words = f"{each.recipient} was briefed on {briefed_on} on a report that no longer stands"
    return Description(each.pk, words, None, Step("Tell the partner", "casework:case"))


register(
    Source(ReasonKind.ESCALATION, _escalations, _describe_escalation),
    Source(ReasonKind.CLOSURE_PROPOSED, signable_closures, _describe_closure),
    Source(ReasonKind.HANDOVER, unread_handovers, _describe_handover, holder="taker"),
    Source(ReasonKind.PARTNER_TO_TELL, _misinformed, _describe_misinformed, given=merged_reports_on),
)
