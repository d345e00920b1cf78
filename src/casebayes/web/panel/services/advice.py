"""Advice on one case, and recording what was decided in its light."""

from dataclasses import dataclass

from django.utils import timezone

from casebayes.decision.advice import Advice
from casebayes.decision.advise import advise
from casebayes.decision.policy import option_spellings
from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.reporting.text import sentence_case
from casebayes.web.cases.models import Case, Decision, Estimate
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.estimates import current_estimate, refresh
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.reports import check_report
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import require_reason, save_checked, writing
from casebayes.web.panel.models import PolicyVersion
from casebayes.web.panel.services.policies import live_policy


class AdviceChangedError(EditConflictError):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was recorded: the case or its policy has changed since you looked. "
            "Read the advice again as it now stands."
        )


@dataclass(frozen=True)
class CaseAdvice:
    case: Case
    estimate: Estimate
    policy: PolicyVersion
    advice: Advice | None
    """``None`` if the case has no result."""

    @property
    def seal(self) -> str:
        """A fingerprint of the advice, so that a choice is bound to what was shown."""
        return f"{self.estimate.pk}.{self.policy.pk}"

    @property
    def in_force(self) -> str:
        return option_spellings(self.policy.definition).get(self.estimate.option, self.estimate.option)


def advice_on(case: Case) -> CaseAdvice | None:
    """``None`` if the case is closed, or its model has no policy."""
    policy = live_policy(case.model_id)
    if policy is None or case.is_closed:
        return None
    estimate, assessed = current_estimate(case), assess_case(case)
    advice = None if assessed.result.error else advise(assessed.assessment, case.reference, policy.definition)
    return CaseAdvice(case, estimate, policy, advice)


def decide(user: User, shown: CaseAdvice, option: str, reason: str, *, set_review: bool = False) -> Decision:
    """Put an option in force, beside the one advised. ``set_review`` brings the next review forward."""
    options, advice = shown.policy.definition.options, shown.advice
    if option not in options:
        problem = f"{quote(option)} is not an option; {suggest(option, options)}"
        raise InputError("Nothing was recorded:", [Fault("option", problem)])
    decision = Decision(
        case=shown.case,
        author=user,
        estimate=shown.estimate,
        summary=sentence_case(options[option].label),
        reason=require_reason(reason),
        option=option,
        advised_option=advice.option if advice else "",
    )
    checked = check_report(user, shown.case, date=timezone.localdate(), signal="option", value=option)
    with writing():
        case = workable_case(user, shown.case.pk)
        is_current = case.estimated_on is not None and case.estimate_id == shown.estimate.pk
        if case.is_closed or not is_current or live_policy(case.model_id) != shown.policy:
            raise AdviceChangedError
        save_checked(decision)
        storage.insert(user, checked.frame)
        storage.note_arrivals([case.pk])
        if set_review and advice and not (case.review_on and case.review_on <= advice.look_again.by):
            edit_case(user, case, case.edits, review_on=advice.look_again.by)
        record(user, "decision.add", case, decision=decision, policy=shown.policy)
    refresh(Case.objects.filter(pk=case.pk))
    return decision
