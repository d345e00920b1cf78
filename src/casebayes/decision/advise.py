"""What to do about one case, what to ask next, and when to look again."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from casebayes.assessment.assess import Assessment
from casebayes.assessment.findings import FlagKind
from casebayes.decision import advice
from casebayes.decision.allocate import PolicySource
from casebayes.decision.answers import Today
from casebayes.decision.cases import CaseBelief, cohorts_of, panel_reasons
from casebayes.decision.enquiries import Decision, rank_enquiries
from casebayes.decision.inputs import pace_of
from casebayes.decision.losses import stakes_of
from casebayes.decision.policy import Policy, load_policy
from casebayes.decision.report import advice as report
from casebayes.decision.result import StoredResult
from casebayes.errors import InputError, NoResultError, quote
from casebayes.inference import Engine, engine_for

if TYPE_CHECKING:
    from casebayes.reporting.document import Document


@dataclass(frozen=True, repr=False)
class Advice(advice.Counsel, StoredResult):
    """The options for one case, the enquiries worth making, and the date to look again."""

    def summary(self) -> str:
        return report.summary(self)

    def to_document(self) -> "Document":
        return report.advice_report(self)

    def _rows(self) -> list[dict[str, Any]]:
        return [asdict(option) for option in self.options]


def advise(assessment: Assessment, case: str, policy: PolicySource) -> Advice:
    """Weigh the options and enquiries for one open case, as if no budget bound.

    Raises ``NoResultError`` if the case has no result, and ``InputError`` if it is unknown or closed.
    """
    history = assessment.history_of(case)
    result, engine = assessment[case], engine_for(Engine.of(assessment.model), history)
    if result.closed:
        raise InputError(f"Case {quote(case)} is closed, so there is nothing to advise. Reopen it first.")
    policy = load_policy(policy, assessment.model)
    if result.error:
        raise NoResultError(f"Case {quote(case)} has no result, so it goes to the panel. {result.error}")
    flags = [flag.kind for flag in result.flags]
    belief = assessment.beliefs[assessment.cases.index(case)]
    stored = CaseBelief(case, assessment.model, belief, flags, pace_of(engine))
    today = Today(engine, history)
    return _advise(stored, policy, assessment.as_of, assessment.horizon, result.last_evidence, today)


def _advise(
    case: CaseBelief, policy: Policy, as_of: date, horizon: int, last_evidence: date | None, today: Today
) -> Advice:
    ((engine, _, (belief,)),) = cohorts_of([case])
    stakes, risks, names = (
        stakes_of(engine, policy),
        engine.risk_by_cell(horizon).ravel(),
        list(policy.options),
    )
    losses = belief @ stakes.total
    best = advice.best_of(losses)
    rivals = [at for at in np.argsort(losses, kind="stable").tolist() if at != best]
    if FlagKind.CONTRADICTED_OVERRIDE in case.flags:
        review = advice.Review(as_of, "override_contradicted")
    else:
        stale_on = last_evidence and last_evidence + timedelta(case.model.flags.stale_days + 1)
        stale_on = as_of if FlagKind.STALE in case.flags else stale_on
        review = advice.look_again(engine, belief, stakes, policy, as_of, stale_on)
    return Advice(
        case=case.case,
        model=case.model.name,
        policy=policy.name,
        illustrative=case.model.illustrative or policy.illustrative,
        as_of=as_of,
        horizon_days=policy.horizon_days,
        risk=min(float(belief @ risks), 1),
        risk_horizon_days=horizon,
        option=names[best],
        runner_up=names[rivals[0]] if rivals else None,
        margin=max(float(losses[rivals[0]] - losses[best]), 0) if rivals else None,
        options=advice.option_losses(belief, stakes, policy),
        risk_switches=advice.risk_switches(belief, stakes, risks, names),
        intrusion_switches=advice.intrusion_switches(belief, stakes, names),
        enquiries=rank_enquiries(today, Decision(belief, stakes.total, risks, best), policy),
        look_again=review,
        panel=panel_reasons(case.flags, has_result=True),
    )
