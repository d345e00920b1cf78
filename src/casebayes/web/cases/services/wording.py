"""A stored row in a few plain words, for lists."""

from casebayes.assessment.report.labels import report_label, report_meaning, signal_label
from casebayes.model import Model
from casebayes.web.cases.models import Report


def report_words(signal: str, value: str, model: Model) -> str:
    """A coded answer is spelt out, and shares are left to the case's page."""
    if value == "yes" or "=" in value:
        return signal_label(signal, model)
    row = Report(signal=signal, value=value)
    meaning = report_meaning(row, model)
    return f"{signal_label(signal, model)}: {meaning}" if meaning else report_label(row, model)
