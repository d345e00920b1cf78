"""What waits now, and who may be told of it. It is read from the lists that Today shows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from casebayes.web.cases.attention import ACT_NOW, ReasonKind, needing_attention, reasons_for
from casebayes.web.cases.models import Case
from casebayes.web.casework.alerts.models import AlertKind
from casebayes.web.casework.supervision.models import Escalation
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.access import urgent_referrals

_FOR_THE_OWNER = (ReasonKind.RED_FLAG, ReasonKind.KEY_DATE)
_ADDRESSED = (ReasonKind.ESCALATION_ANSWERED, ReasonKind.HANDOVER)
"""The list of reasons shows these to one person alone."""


class Matter(NamedTuple):
    kind: AlertKind
    identity: str
    case_id: int | None = None
    referral_id: int | None = None


@dataclass
class Audience:
    """The ids of people who have an address and may see a matter."""

    at_once: list[int] = field(default_factory=list)
    in_turn: list[int] = field(default_factory=list)
    """Supervisors, each told only if those before have not answered."""


def waiting_matters() -> dict[Matter, Audience]:
    found = defaultdict[Matter, Audience](Audience)
    unanswered = Escalation.objects.filter(answered_at=None)
    for user in CASEWORKERS.users().exclude(email="").order_by("pk"):
        cases, supervises = visible_cases(user), SUPERVISORS.admits(user)
        own = [*_on(user, cases.filter(owner=user), *_FOR_THE_OWNER), *_on(user, cases, *_ADDRESSED)]
        for matter in own:
            found[matter].at_once.append(user.pk)
        for pk in urgent_referrals(user).values_list("pk", flat=True):
            audience = found[Matter(AlertKind.URGENT_REFERRAL, str(pk), referral_id=pk)]
            (audience.in_turn if supervises else audience.at_once).append(user.pk)
        if supervises:
            raised = unanswered.filter(author=user).values_list("case", "pk")
            theirs = {_matter(ReasonKind.ESCALATION, *each) for each in raised}
            for matter in set(_on(user, cases, *ACT_NOW)) - theirs - set(own):
                found[matter].in_turn.append(user.pk)
    return dict(found)


def _on(user: User, cases: QuerySet[Case], *kinds: ReasonKind) -> Iterator[Matter]:
    ids = needing_attention(user, cases, kinds).values_list("pk", flat=True)
    for reasons in reasons_for(user, ids, kinds).values():
        yield from (_matter(each.kind, each.case_id, each.identity) for each in reasons)


def _matter(kind: ReasonKind, case_id: int, identity: object) -> Matter:
    return Matter(AlertKind(kind.value), f"{case_id}:{identity}", case_id)
