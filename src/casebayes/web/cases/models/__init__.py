"""Whatever is held about a person hangs from ``Subject`` by cascades, so deleting it leaves no copy."""

from casebayes.web.cases.models.attention import ConcernRating, ReasonKind, ReasonRecord, ShadowPeriod
from casebayes.web.cases.models.case import (
    Alias,
    Case,
    Concern,
    Label,
    Status,
    Subject,
    fold_name,
    reference_key,
)
from casebayes.web.cases.models.document import LONGEST_DOCUMENT, SourceDocument
from casebayes.web.cases.models.estimate import Estimate, LastLook
from casebayes.web.cases.models.grading import Scheme, SchemeChoice
from casebayes.web.cases.models.management import (
    Action,
    Decision,
    Disclosure,
    Dissent,
    Edit,
    Note,
    Plan,
    Review,
    Summary,
)
from casebayes.web.cases.models.report import (
    CONTENT_FIELDS,
    REPORT_FIELDS,
    Batch,
    FieldRole,
    Handling,
    Nature,
    Report,
    field_names,
)

__all__ = [
    "CONTENT_FIELDS",
    "LONGEST_DOCUMENT",
    "REPORT_FIELDS",
    "Action",
    "Alias",
    "Batch",
    "Case",
    "Concern",
    "ConcernRating",
    "Decision",
    "Disclosure",
    "Dissent",
    "Edit",
    "Estimate",
    "FieldRole",
    "Handling",
    "Label",
    "LastLook",
    "Nature",
    "Note",
    "Plan",
    "ReasonKind",
    "ReasonRecord",
    "Report",
    "Review",
    "Scheme",
    "SchemeChoice",
    "ShadowPeriod",
    "SourceDocument",
    "Status",
    "Subject",
    "Summary",
    "field_names",
    "fold_name",
    "reference_key",
]
