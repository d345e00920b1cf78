"""What to do about one case, what to ask next, and when to look again."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from casebayes.assessment.assess import Assessment
from casebayes.decision import advice
from casebayes.decision.advice import Advice
from casebayes.decision.answers import CurrentHistory
from casebayes.decision.cases import ACT_NOW, HELD, CaseBelief, cohorts_of, panel_reasons, provenance_of
from casebayes.decision.enquiries import DecisionProblem, rank_enquiries
from casebayes.decision.inputs import pace_of
from casebayes.decision.losses import LossMatrix, best_of, incidents_under, loss_matrix
from casebayes.decision.plan import Pin
from casebayes.decision.policy import Option, PolicySource, load_policy
from casebayes.decision.review import deadlines, next_review
from casebayes.decision.rulings import within_rulings
from casebayes.errors import InputError, NoResultError, quote
from casebayes.evidence.circumstances import Outlook
from casebayes.inference import Engine, engine_for, schedule_for


def advise(
    assessment: Assessment,
    case: str,
    policy: PolicySource,
    *,
    pins: Iterable[Pin] = (),
    reasons: Iterable[str] | None = None,
    key_dates: Iterable[date] = (),
    review_by: date | None = None,
) -> Advice:
    """Weigh the options and enquiries for one open case, as if no budget bound.

    Parameters
    ----------
    assessment
        What :func:`assess` returned.
    case
        The case's reference.
    policy
        A policy, its file or a template's name.
    pins
        Options that cases must or must not get. The advice keeps within those on this case.
    reasons
        Why the case needs attention, if you keep your own list. Any of them sends it to the panel, and
        ``escalation`` or ``red_flag`` means act now. By default they are drawn from the case's flags.
    key_dates
        Hearings and the like. The next look comes before them, and before any planned circumstance.
    review_by
        The latest date for the next look, if people have set one.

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
    whole, rulings = load_policy(policy, assessment.model), tuple(pin for pin in pins if pin.case == case)
    policy = within_rulings(whole, rulings)
    if result.error:
        raise NoResultError(f"Case {quote(case)} has no result, so it goes to the panel. {result.error}")
    if reasons is None:
        reasons = panel_reasons((flag.kind for flag in result.flags), has_result=True)
    reasons = tuple(dict.fromkeys(map(str, reasons)))
    act_now = tuple(reason for reason in ACT_NOW if reason in reasons)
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
    schedule = schedule_for(engine, belief, outlook, policy.horizon_days)
    if_left, *incidents = (
        incidents_under(engine, flat, policy, schedule, each) for each in (Option(), *whole.options.values())
    )
    every_loss = loss_matrix(engine, whole, schedule) if rulings else matrix
    reviews = [
        next_review(engine, history, result, belief, policy, names[best]),
        *deadlines(history, key_dates, review_by, urgent=bool(act_now)),
    ]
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
        options=advice.option_losses(flat, every_loss, whole, names, incidents),
        risk_switches=advice.risk_switches(flat, matrix, risks, names),
        intrusion_switches=advice.intrusion_switches(flat, matrix, names),
        enquiries=rank_enquiries(today, DecisionProblem(flat, matrix.total, risks, best), policy),
        look_again=min(reviews, key=lambda review: review.by),
        panel=reasons + (HELD,) * outlook.restrained,
        risk_at_large=result.risk_at_large,
        release_date=result.release_date,
        option_at_large=at_large,
        incidents_if_left=if_left,
        act_now=act_now,
        pins=rulings,
        provenance=provenance_of([model]),
    )
