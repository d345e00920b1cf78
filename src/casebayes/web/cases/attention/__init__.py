"""The one list of reasons for which a case needs attention. Every page and the API read it here.

A reason is either a record that waits, such as an overdue action, or an event that raised a
``ReasonRecord``. Either way it stays until a named person deals with it.
"""

from casebayes.web.cases.attention.order import UrgencyPages, by_urgency
from casebayes.web.cases.attention.queries import (
    cases_concerning,
    count_by_holder,
    kinds_for,
    kinds_shown_to,
    needing_attention,
    reasons_for,
    reasons_of,
)
from casebayes.web.cases.attention.reason import ACT_NOW, PRESSING, Reason, Source, register
from casebayes.web.cases.attention.records import deal_with, dealt_with, raise_reason
from casebayes.web.cases.models import ReasonKind

__all__ = [
    "ACT_NOW",
    "PRESSING",
    "Reason",
    "ReasonKind",
    "Source",
    "UrgencyPages",
    "by_urgency",
    "cases_concerning",
    "count_by_holder",
    "deal_with",
    "dealt_with",
    "kinds_for",
    "kinds_shown_to",
    "needing_attention",
    "raise_reason",
    "reasons_for",
    "reasons_of",
    "register",
]
