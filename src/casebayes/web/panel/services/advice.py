"""Advice on one case, and recording what was decided in its light."""

import hashlib
from dataclasses import dataclass

from django.utils import timezone

from casebayes.decision.advice import Advice
from casebayes.decision.advise import advise
from casebayes.decision.policy import Policy, option_spellings
from casebayes.decision.rulings import ruling_faults, within_rulings
from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.reporting.text import sentence_case
from casebayes.web.cases.attention import PRESSING, Reason, reasons_for
from casebayes.web.cases.models import Case, Decision, Estimate
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.concern import latest_review_date
from casebayes.web.cases.services.estimates import current_estimate, refresh
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.reports import check_report
from casebayes.web.casework.people.at_risk import dates_to_come
from casebayes.web.core.access import figures_hidden, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import require_reason, save_checked, writing
from casebayes.web.panel.models import PolicyVersion, Ruling
from casebayes.web.panel.services.policies import live_policy
from casebayes.web.panel.services.proposals import pin_of


class AdviceChangedError(EditConflictError):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was recorded: the case, a ruling or the policy has changed since you looked. "
            "Read the advice again as it now stands."
        )


@dataclass(frozen=True)
class CaseAdvice:
    case: Case
    estimate: Estimate
    policy: PolicyVersion
    advice: Advice | None
    """``None`` if the case has no result."""
    rulings: list[Ruling]
    reasons: list[Reason]
    """Those that go to the panel."""

    @property
    def allowed(self) -> Policy:
        """The policy with the options that the rulings leave open."""
        return within_rulings(self.policy.definition, [pin_of(ruling) for ruling in self.rulings])

    @property
    def advised(self) -> str:
        """The option, unless the advice is to act now: then no choice counts as having followed it."""
        return self.advice.option if self.advice and not self.advice.act_now else ""

    @property
    def seal(self) -> str:
        """A fingerprint of the advice, so that a choice is bound to what was shown."""
        rulings = [ruling.pk for ruling in self.rulings]
        urgent = [reason.key for reason in self.reasons if reason.means_act_now]
        return hashlib.sha256(repr((self.estimate.pk, self.policy.pk, rulings, urgent)).encode()).hexdigest()

    @property
    def in_force(self) -> str:
        return option_spellings(self.policy.definition).get(self.estimate.option, self.estimate.option)


def advice_on(user: User, case: Case) -> CaseAdvice | None:
    """``None`` if the case is closed, or its model has no policy."""
    policy = live_policy(case.model_id)
    if policy is None or case.is_closed:
        return None
    estimate, assessed = current_estimate(case), assess_case(case)
    rulings, reasons = _rulings(case, policy), reasons_for(user, [case.pk], PRESSING)[case.pk]
    if assessed.result.error:
        return CaseAdvice(case, estimate, policy, None, rulings, reasons)
    advice = advise(
        assessed.assessment,
        case.reference,
        policy.definition,
        pins=map(pin_of, rulings),
        reasons=[reason.kind.value for reason in reasons],
        key_dates=[each.date for each in dates_to_come(case)],
        review_by=latest_review_date(case),
    )
    return CaseAdvice(case, estimate, policy, advice, rulings, reasons)


def _rulings(case: Case, policy: PolicyVersion) -> list[Ruling]:
    """A case's rulings that stand and that the policy can still meet."""
    options = list(policy.definition.options)
    standing = case.rulings.filter(lifted_at=None, option__in=options).select_related("author")
    rulings = list(standing.order_by("pk"))
    return [] if any(ruling_faults(options, [pin_of(each) for each in rulings])) else rulings


def decide(
    user: User, shown: CaseAdvice, option: str, reason: str, *, set_review: bool = False, summary: str = ""
) -> Decision:
    """Put an option in force, beside the one advised. ``set_review`` brings the next review forward."""
    options, advice = shown.policy.definition.options, shown.advice
    if option not in options:
        problem = f"{quote(option)} is not an option; {suggest(option, options)}"
        raise InputError("Nothing was recorded:", [Fault("option", problem)])
    if option not in shown.allowed.options:
        problem = "a supervisor’s ruling on this case does not allow that. Ask them to lift it"
        raise InputError("Nothing was recorded:", [Fault("option", problem)])
    label = sentence_case(options[option].label)
    decision = Decision(
        case=shown.case,
        author=user,
        estimate=shown.estimate,
        summary=summary or label,
        reason=require_reason(reason),
        option=option,
        advised_option="" if figures_hidden(user) else shown.advised,
    )
    checked = check_report(user, shown.case, date=timezone.localdate(), signal="option", value=option)
    with writing():
        case = workable_case(user, shown.case.pk)
        is_current = case.estimated_on is not None and case.estimate_id == shown.estimate.pk
        if case.is_closed or not is_current or live_policy(case.model_id) != shown.policy:
            raise AdviceChangedError
        if _rulings(case, shown.policy) != shown.rulings:
            raise AdviceChangedError
        save_checked(decision)
        storage.insert(user, checked.frame)
        storage.note_arrivals([case.pk])
        if set_review and advice and not (case.review_on and case.review_on <= advice.look_again.by):
            edit_case(user, case, case.edits, review_on=advice.look_again.by)
        record(user, "decision.add", case, decision=decision, policy=shown.policy)
    refresh(Case.objects.filter(pk=case.pk))
    return decision
