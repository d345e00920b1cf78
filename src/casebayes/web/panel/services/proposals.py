"""What a team's plan rests on, and the plan that the library makes of it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from casebayes.decision.allocate import allocate
from casebayes.decision.cases import CaseBelief
from casebayes.decision.plan import Allocation, Pin
from casebayes.decision.policy import Policy, option_spellings
from casebayes.model import Model
from casebayes.web.cases.attention import PRESSING, ReasonKind, kinds_for
from casebayes.web.cases.models import Case, Status
from casebayes.web.core.access import SUPERVISORS, visible_cases
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.panel.models import AdoptedPlan, Minute, PolicyVersion, Ruling, own_budgets
from casebayes.web.panel.services.beliefs import OpenCase, current_cases, definitions_of, live_versions
from casebayes.web.panel.services.policies import live_policies

_SECONDS = 4.0


@dataclass(frozen=True)
class PlanningInputs:
    """Everything that a team's plan depends on. Models and policies go by the id of the model."""

    user: User
    team: Team
    as_of: date
    open_cases: list[OpenCase]
    models: Mapping[int, Model]
    policies: Mapping[int, PolicyVersion]
    budgets: Mapping[str, float]
    rulings: list[Ruling]
    last_plan: AdoptedPlan | None = None
    previous: Mapping[str, str | None] | None = None
    decided: Mapping[str, str] = field(default_factory=dict)
    """By reference: the options that the panel's meeting has chosen since the last plan."""

    @cached_property
    def reasons(self) -> dict[int, list[ReasonKind]]:
        return pressing_kinds(self.user, team_cases(self.user, self.team))

    @property
    def newest_policy(self) -> PolicyVersion | None:
        return max(self.policies.values(), key=lambda policy: policy.pk, default=None)

    @cached_property
    def cases(self) -> dict[str, OpenCase]:
        """The open cases whose model has a policy, by reference."""
        return {case.reference: case for case in self.open_cases if case.model_id in self.policies}

    @property
    def without_policy(self) -> list[OpenCase]:
        return [case for case in self.open_cases if case.model_id not in self.policies]

    @cached_property
    def beliefs(self) -> list[CaseBelief]:
        return [case.as_belief(self.models[case.model_id]) for case in self.cases.values()]

    @property
    def policies_by_name(self) -> dict[str, Policy]:
        return {self.models[pk].name: policy.definition for pk, policy in self.policies.items()}

    @property
    def pins(self) -> list[Pin]:
        """What the meeting decided, while it is in force and no ruling is against it; then the rulings."""
        rulings = [pin_of(ruling) for ruling in self.rulings]
        decided = [
            Pin(case, option, "Decided at the panel’s meeting.")
            for case, option in self.decided.items()
            if case in self.cases
            and option == self.in_force(case)
            and option in self.policies[self.cases[case].model_id].definition.options
            and not any(pin.case == case and (pin.option == option or not pin.forbid) for pin in rulings)
        ]
        return decided + rulings

    def in_force(self, reference: str) -> str | None:
        """The option that a case is under, as its policy spells it."""
        case = self.cases[reference]
        return self._spellings[case.model_id].get(case.option, case.option) or None

    @cached_property
    def _spellings(self) -> dict[int, dict[str, str]]:
        return {pk: option_spellings(policy.definition) for pk, policy in self.policies.items()}

    def plan(self, what_ifs: bool | Collection[Pin] = False, *, ruled: bool = True) -> Allocation:
        """Raises ``InputError`` if the policies disagree or no plan fits."""
        resources = {name for policy in self.policies.values() for name in policy.definition.resources}
        plan = allocate(
            self.beliefs,
            self.policies_by_name,
            budgets={name: amount for name, amount in self.budgets.items() if name in resources},
            pins=self.pins if ruled else (),
            previous=self.previous,
            time_limit=_SECONDS,
            what_ifs=what_ifs,
            as_of=self.as_of,
        )
        kinds = {pk: [kind.value for kind in reasons] for pk, reasons in self.reasons.items()}
        return plan.referring({name: kinds[case.pk] for name, case in self.cases.items() if case.pk in kinds})

    @property
    def basis(self) -> tuple[object, ...]:
        """Equal for equal inputs, since estimates, policies and rulings are never edited."""
        return (
            self.as_of,
            [case.estimate_id for case in self.open_cases],
            sorted(policy.pk for policy in self.policies.values()),
            sorted(self.budgets.items()),
            [ruling.pk for ruling in self.rulings],
            self.last_plan and self.last_plan.pk,
        )

    def seal(self, plan: Allocation) -> str:
        """A fingerprint of the proposal, so that only what was shown is adopted."""
        return hashlib.sha256(repr((self.basis, list(plan.choices.values()))).encode()).hexdigest()


def pin_of(ruling: Ruling) -> Pin:
    return Pin(ruling.case.reference, ruling.option, ruling.reason, ruling.forbid)


def supervised_team(user: User, team_id: int) -> Team:
    """A supervisor sees every case of their own teams, so only they can share one out."""
    SUPERVISORS.require(user)
    team = user.teams.filter(pk=team_id).first()
    if team is None:
        raise Http404
    return team


def team_cases(user: User, team: Team) -> QuerySet[Case]:
    return visible_cases(user).filter(team=supervised_team(user, team.pk))


def pressing_kinds(user: User, cases: QuerySet[Case]) -> dict[int, list[ReasonKind]]:
    """The kinds of reason for attention that go to the panel, by the id of each case that has any."""
    return kinds_for(user, list(cases.values_list("pk", flat=True)), PRESSING)


def _decided(team: Team, last_plan: AdoptedPlan | None) -> dict[str, str]:
    minutes = Minute.objects.filter(meeting=team.meetings.order_by("pk").last(), decision__option__gt="")
    if last_plan:
        minutes = minutes.filter(created_at__gt=last_plan.created_at)
    return dict(minutes.order_by("pk").values_list("case__reference", "decision__option"))


def gather(user: User, team: Team, *, wait: bool = True) -> PlanningInputs:
    """The team as it stands now. Raises ``NotReadyError`` rather than use an estimate that is out of date."""
    cases, versions = team_cases(user, team), None
    # A version that went live between the two readings would not suit the beliefs.
    while (live := live_versions()) != versions:
        versions, today = live, timezone.localdate()
        open_cases = current_cases(cases, today, wait=wait)
    in_use = {case.model_id for case in open_cases}
    policies = {pk: policy for pk, policy in live_policies().items() if pk in in_use}
    planned = {case.pk for case in open_cases if case.model_id in policies}
    standing = Ruling.objects.filter(case__team=team, case__status=Status.OPEN, lifted_at=None)
    rulings = standing.select_related("case__subject", "author").order_by("pk")
    last_plan = team.adopted_plans.select_related("author").defer("figures").order_by("pk").last()
    previous = None
    if last_plan:
        entries = last_plan.entries.filter(case__in=visible_cases(user)).exclude(option="")
        previous = dict(entries.values_list("case__reference", "option"))
    return PlanningInputs(
        user,
        team,
        today,
        open_cases,
        definitions_of(live.values()),
        policies,
        own_budgets(team),
        [ruling for ruling in rulings if ruling.case_id in planned],
        last_plan,
        previous,
        _decided(team, last_plan),
    )
