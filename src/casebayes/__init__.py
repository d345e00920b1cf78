"""Bayesian decision support for threat-assessment teams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casebayes.errors import InputError as InputError
    from casebayes.model import Model as Model
    from casebayes.model import load_model as load_model
    from casebayes.present.findings import CaseResult as CaseResult
    from casebayes.tables import ReadOptions as ReadOptions
    from casebayes.workflows.accuracy.auditing import audit as audit
    from casebayes.workflows.accuracy.calculators import adaptation as adaptation
    from casebayes.workflows.accuracy.calculators import invert as invert
    from casebayes.workflows.accuracy.calculators import threshold as threshold
    from casebayes.workflows.accuracy.grouping import risk_groups as risk_groups
    from casebayes.workflows.assessment import Assessment as Assessment
    from casebayes.workflows.assessment import assess as assess
    from casebayes.workflows.explanation import Explanation as Explanation
    from casebayes.workflows.simulation import simulate as simulate

# Names load on first use, so that the command line starts without Numba or Polars.
_HOMES = {
    "Assessment": "workflows.assessment",
    "CaseResult": "present.findings",
    "Explanation": "workflows.explanation",
    "InputError": "errors",
    "Model": "model",
    "ReadOptions": "tables",
    "adaptation": "workflows.accuracy.calculators",
    "assess": "workflows.assessment",
    "audit": "workflows.accuracy.auditing",
    "invert": "workflows.accuracy.calculators",
    "load_model": "model",
    "risk_groups": "workflows.accuracy.grouping",
    "simulate": "workflows.simulation",
    "threshold": "workflows.accuracy.calculators",
}

__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'casebayes' has no attribute {name!r}")
        return getattr(import_module(f"casebayes.{_HOMES[name]}"), name)
