"""Assessments as the plain dicts and lists that JSON can hold."""

from datetime import date
from typing import TYPE_CHECKING, Any

from casebayes.assessment.caseload import AssessmentTerms
from casebayes.assessment.findings import CaseResult
from casebayes.reporting.cautions import provenance_text

if TYPE_CHECKING:
    from casebayes.assessment.explanation import Explanation


def iso(when: date | None) -> str | None:
    return when.isoformat() if when else None


def heading_to_dict(question: "AssessmentTerms | Explanation") -> dict[str, Any]:
    return {
        "model": question.model.name,
        "illustrative": question.model.illustrative,
        "provenance": provenance_text(question.model),
        "as_of": iso(question.as_of),
        "known_at": iso(question.known_at),
        "horizon_days": question.horizon,
        "no_evidence_risk": question.no_evidence_risk,
    }


def result_to_dict(result: CaseResult) -> dict[str, Any]:
    flags = [
        {"kind": flag.kind.value, "date": iso(flag.date), "signal": flag.signal} for flag in result.flags
    ]
    if result.error:
        return {"case": result.case, "error": result.error} | ({"flags": flags} if flags else {})
    return {
        "case": result.case,
        "risk": result.risk,
        "risk_at_large": result.risk_at_large,
        "risk_without_override": result.risk_without_override,
        "states": result.states,
        "regimes": result.regimes,
        "log_likelihood": result.log_likelihood,
        "flags": flags,
        "closed": result.closed,
        "counted_reports": result.counted_reports,
        "last_evidence": iso(result.last_evidence),
        "circumstances": list(result.circumstances),
        "restraints_in_doubt": list(result.restraints_in_doubt),
        "release_date": iso(result.release_date),
        "override_overtaken": result.override_overtaken,
    }
