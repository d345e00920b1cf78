"""What an erasure did and what it left. It is an entry of the audit log, so it holds numbers alone."""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404

from casebayes.web.cases.models import Case
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.retention.mentions import Mention
from casebayes.web.governance.retention.models import Erasure
from casebayes.web.governance.retention.redaction import MentionSurvey

_ACTION = "retention.receipt"


def write_receipt(
    user: User, cases: Sequence[Case], found: MentionSurvey, redacted: Sequence[Mention]
) -> None:
    """``left_on`` includes cases that the supervisor may not see, for an auditor to follow up."""
    left = set(found.visible) - set(redacted)
    full = [each for each in left if each.match.is_full]
    record(
        user,
        _ACTION,
        about=cases[0],
        erased=list(cases),
        redacted=len(redacted),
        full_names_left=len(full),
        single_words_left=len(left) - len(full),
        out_of_sight=len(found.hidden),
        left_on=sorted({pk for each in (*full, *found.hidden) for pk in each.case_ids}),
    )


def read_receipt(user: User, case_number: int) -> dict[str, Any]:
    """The receipt for an erasure that this user made, starting from the case that had this number."""
    entry = get_object_or_404(Entry, action=_ACTION, user=user, details__about=case_number)
    return {
        **entry.details,
        "entry": entry,
        "left_on": visible_cases(user).filter(pk__in=entry.details["left_on"]).order_by("reference"),
        "scrubbed": not Erasure.objects.filter(case_id=case_number, scrubbed=False).exists(),
    }
