"""What to do about one case, what to ask next, and when to look again."""

from datetime import timedelta

import numpy as np

from casebayes.assessment.assess import Assessment
from casebayes.assessment.findings import FlagKind
from casebayes.decision import advice
from casebayes.decision.advice import Advice
from casebayes.decision.answers import CurrentHistory
from casebayes.decision.cases import CaseBelief, cohorts_of, panel_reasons
from casebayes.decision.enquiries import DecisionProblem, rank_enquiries
from casebayes.decision.inputs import pace_of
from casebayes.decision.losses import stakes_of
from casebayes.decision.policy import PolicySource, load_policy
from casebayes.errors import InputError, NoResultError, quote
from casebayes.inference import Engine, engine_for


def advise(assessment: Assessment, case: str, policy: PolicySource) -> Advice:
    """Weigh the options and enquiries for one open case, as if no budget bound.

    Parameters
    ----------
    assessment
        What :func:`assess` returned.
    case
        The case's reference.
    policy
        A policy, its file or a template's name.

    Raises
    ------
    NoResultError
        If the case's rows are impossible under the model.
    InputError
        If the case is unknown or closed, or the policy does not suit the model.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("lone-actor", cases=3, days=90, seed=1, as_of="2026-06-30").reports
    >>> assessment = casebayes.assess(reports, "lone-actor", as_of="2026-06-30")
    >>> advice = casebayes.advise(assessment, "sim-000001", "lone-actor")
    >>> advice.option == min(advice.options, key=lambda option: option.expected_loss).option
    True
    """
    history = assessment.history_of(case)
    result, engine = assessment[case], engine_for(Engine.of(assessment.model), history)
    if result.closed:
        raise InputError(f"Case {quote(case)} is closed, so there is nothing to advise. Reopen it first.")
    policy = load_policy(policy, assessment.model)
    if result.error:
        raise NoResultError(f"Case {quote(case)} has no result, so it goes to the panel. {result.error}")
    flags = [flag.kind for flag in result.flags]
    model, as_of, horizon = assessment.model, assessment.as_of, assessment.horizon
    today = CurrentHistory(engine, history)
    stored = CaseBelief(case, model, assessment.beliefs[assessment.cases.index(case)], flags, pace_of(engine))
    # The same engine and belief as in an allocation, so that the two agree to the last digit.
    ((engine, _, (belief,)),) = cohorts_of([stored])
    stakes, risks = stakes_of(engine, policy), engine.risk_by_cell(horizon).ravel()
    losses, names = belief @ stakes.total, list(policy.options)
    best = advice.best_of(losses)
    rivals = [at for at in np.argsort(losses, kind="stable").tolist() if at != best]
    if FlagKind.CONTRADICTED_OVERRIDE in flags:
        review = advice.NextReview(as_of, "override_contradicted")
    else:
        stale_on = result.last_evidence and result.last_evidence + timedelta(model.flags.stale_days + 1)
        stale_on = as_of if FlagKind.STALE in flags else stale_on
        review = advice.look_again(engine, belief, stakes, policy, as_of, stale_on)
    return Advice(
        case=case,
        model=model.name,
        policy=policy.name,
        illustrative=model.illustrative or policy.illustrative,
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
        enquiries=rank_enquiries(today, DecisionProblem(belief, stakes.total, risks, best), policy),
        look_again=review,
        panel=panel_reasons(flags, has_result=True),
    )
