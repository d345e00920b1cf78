"""Bayesian decision support for threat-assessment teams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import audit as audit
    from casebayes.accuracy.audits.risk_groups import risk_groups as risk_groups
    from casebayes.accuracy.thresholds.calculators import adaptation as adaptation
    from casebayes.accuracy.thresholds.calculators import invert as invert
    from casebayes.accuracy.thresholds.calculators import threshold as threshold
    from casebayes.assessment.assess import Assessment as Assessment
    from casebayes.assessment.assess import assess as assess
    from casebayes.assessment.explanation import Explanation as Explanation
    from casebayes.assessment.findings import CaseResult as CaseResult
    from casebayes.decision.advise import advise as advise
    from casebayes.decision.allocate import allocate as allocate
    from casebayes.decision.cases import CaseBelief as CaseBelief
    from casebayes.decision.plan import Pin as Pin
    from casebayes.decision.policy import Policy as Policy
    from casebayes.decision.policy import build_policy as build_policy
    from casebayes.decision.policy import load_policy as load_policy
    from casebayes.decision.survey import landscape as landscape
    from casebayes.errors import InputError as InputError
    from casebayes.fitting.compare import compare as compare
    from casebayes.fitting.fit import fit as fit
    from casebayes.model import Model as Model
    from casebayes.model import load_model as load_model
    from casebayes.sensitivity.doubt import doubt as doubt
    from casebayes.simulation.simulate import simulate as simulate
    from casebayes.structure.stages import learn_structure as learn_structure
    from casebayes.structure.stages import stages as stages
    from casebayes.tables import ReadOptions as ReadOptions
    from casebayes.validation.card import model_card as model_card
    from casebayes.validation.describe import describe_model as describe_model
    from casebayes.validation.describe import diff_models as diff_models
    from casebayes.validation.studies import backtest as backtest
    from casebayes.validation.studies import stress as stress

# Names load on first use, so that the command line starts without Numba or Polars.
_HOMES = {
    "Assessment": "assessment.assess",
    "CaseBelief": "decision.cases",
    "CaseResult": "assessment.findings",
    "Explanation": "assessment.explanation",
    "InputError": "errors",
    "Model": "model",
    "Pin": "decision.plan",
    "Policy": "decision.policy",
    "ReadOptions": "tables",
    "adaptation": "accuracy.thresholds.calculators",
    "advise": "decision.advise",
    "allocate": "decision.allocate",
    "assess": "assessment.assess",
    "audit": "accuracy.audits.audit",
    "backtest": "validation.studies",
    "build_policy": "decision.policy",
    "compare": "fitting.compare",
    "describe_model": "validation.describe",
    "diff_models": "validation.describe",
    "doubt": "sensitivity.doubt",
    "fit": "fitting.fit",
    "invert": "accuracy.thresholds.calculators",
    "landscape": "decision.survey",
    "learn_structure": "structure.stages",
    "load_model": "model",
    "load_policy": "decision.policy",
    "model_card": "validation.card",
    "risk_groups": "accuracy.audits.risk_groups",
    "simulate": "simulation.simulate",
    "stages": "structure.stages",
    "stress": "validation.studies",
    "threshold": "accuracy.thresholds.calculators",
}

__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'casebayes' has no attribute {name!r}")
        globals()[name] = found = getattr(import_module(f"casebayes.{_HOMES[name]}"), name)
        return found
