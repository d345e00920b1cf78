"""Whatever is held about a person hangs from ``Subject`` by cascades, so deleting it leaves no copy."""

from casebayes.web.cases.models.case import Alias, Case, Status, Subject, fold_name, reference_key
from casebayes.web.cases.models.estimate import Estimate, LastLook
from casebayes.web.cases.models.management import (
    Action,
    Decision,
    Disclosure,
    Dissent,
    Edit,
    Note,
    Plan,
    Review,
)
from casebayes.web.cases.models.report import Batch, Handling, Nature, Report

__all__ = [
    "Action",
    "Alias",
    "Batch",
    "Case",
    "Decision",
    "Disclosure",
    "Dissent",
    "Edit",
    "Estimate",
    "Handling",
    "LastLook",
    "Nature",
    "Note",
    "Plan",
    "Report",
    "Review",
    "Status",
    "Subject",
    "fold_name",
    "reference_key",
]
