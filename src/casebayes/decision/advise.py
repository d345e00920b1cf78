"""What to do about one case, what to ask next, and when to look again."""

import numpy as np

from casebayes.assessment.assess import Assessment
from casebayes.decision import advice
from casebayes.decision.advice import Advice
from casebayes.decision.answers import CurrentHistory
from casebayes.decision.cases import CaseBelief, cohorts_of, panel_reasons
from casebayes.decision.enquiries import DecisionProblem, rank_enquiries
from casebayes.decision.inputs import pace_of
from casebayes.decision.losses import LossMatrix, best_of, loss_matrix
from casebayes.decision.policy import PolicySource, load_policy
from casebayes.decision.review import next_review
from casebayes.errors import InputError, NoResultError, quote
from casebayes.evidence.circumstances import Outlook
from casebayes.inference import Engine, engine_for, schedule_for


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
    belief, outlook = (
        assessment.beliefs[assessment.cases.index(case)],
        history.circumstances.outlooks.distinct[0],
    )
    # The same engine and belief as in an allocation, so that the two agree to the last digit.
    (cohort,) = cohorts_of([CaseBelief(case, model, belief, pace=pace_of(engine))], lambda _: horizon)
    engine, (flat,), names = cohort.engine, cohort.beliefs, list(policy.options)

    def matrix_for(outlook: Outlook) -> LossMatrix:
        return loss_matrix(engine, policy, schedule_for(engine, belief, outlook, policy.horizon_days))

    matrix, at_large = matrix_for(outlook), None
    risks = engine.risk_by_cell(horizon, schedule_for(engine, belief, outlook, horizon)).ravel()
    best = best_of(losses := flat @ matrix.total)
    rivals = [at for at in np.argsort(losses, kind="stable").tolist() if at != best]
    if outlook.restrained:
        at_large = names[best_of(flat @ matrix_for(outlook.at_large(engine.vocabulary.restraints)).total)]
    return Advice(
        case=case,
        model=model.name,
        policy=policy.name,
        illustrative=model.illustrative or policy.illustrative,
        as_of=as_of,
        horizon_days=policy.horizon_days,
        risk=min(float(flat @ risks), 1),
        risk_horizon_days=horizon,
        option=names[best],
        runner_up=names[rivals[0]] if rivals else None,
        margin=max(float(losses[rivals[0]] - losses[best]), 0) if rivals else None,
        options=advice.option_losses(flat, matrix, policy),
        risk_switches=advice.risk_switches(flat, matrix, risks, names),
        intrusion_switches=advice.intrusion_switches(flat, matrix, names),
        enquiries=rank_enquiries(today, DecisionProblem(flat, matrix.total, risks, best), policy),
        look_again=next_review(engine, history, result, belief, policy, names[best]),
        panel=panel_reasons(flags, has_result=True, held=outlook.restrained),
        risk_at_large=result.risk_at_large,
        release_date=result.release_date,
        option_at_large=at_large,
    )
