"""Whatever concerns one case is a row of that case, so erasing a person takes them out of old plans too."""

from datetime import date
from functools import lru_cache

from django.db import models
from django.utils import timezone

from casebayes.decision.policy import Policy, parse_policy
from casebayes.decision.rulings import MAX_REASON
from casebayes.web.cases.models.case import Case, CaseRecord, long_text
from casebayes.web.cases.models.estimate import Estimate
from casebayes.web.cases.models.management import Action, Decision
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.database import WrittenOnce


class PolicyVersion(WrittenOnce):
    """A policy file, comments and all. A model's newest is the live one."""

    model = models.ForeignKey(CaseModel, models.PROTECT, related_name="policies")
    number = models.PositiveIntegerField()
    text = models.TextField()
    comment = models.CharField(max_length=300, blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_policy_per_number")]

    @property
    def definition(self) -> Policy:
        return _parse(self.text)


_parse = lru_cache(maxsize=64)(parse_policy)


class Budget(WrittenOnce):
    """What a team has of a resource, in place of the policies' figure. The newest holds; none undoes it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="budgets")
    resource = models.CharField(max_length=100)
    amount = models.FloatField(null=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


def own_budgets(team: Team) -> dict[str, float]:
    newest = dict(team.budgets.order_by("pk").values_list("resource", "amount"))
    return {resource: amount for resource, amount in newest.items() if amount is not None}


class Ruling(CaseRecord):
    """A supervisor's pin or forbid. It binds every plan until it is lifted."""

    option = models.CharField(max_length=100)
    forbid = models.BooleanField(default=False)
    reason = models.TextField(max_length=MAX_REASON)
    lifted_at = models.DateTimeField(null=True, blank=True)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    def allows(self, option: str) -> bool:
        return (option == self.option) != self.forbid


class AdoptedPlan(WrittenOnce):
    team = models.ForeignKey(Team, models.PROTECT, related_name="adopted_plans")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    adopted_on = models.DateField()
    policies = models.ManyToManyField(PolicyVersion, related_name="+")
    figures = models.JSONField()
    """The library's plan, less everything that names a case."""
    size = models.PositiveIntegerField()
    """How many entries it had, which shows whether a reader sees them all."""
    created_at = models.DateTimeField(default=timezone.now)


class PlanEntry(WrittenOnce):
    """One case's part in an adopted plan. A case that has just left the plan has only its mention."""

    plan = models.ForeignKey(AdoptedPlan, models.CASCADE, related_name="entries")
    case = models.ForeignKey(Case, models.CASCADE, related_name="plan_entries")
    estimate = models.ForeignKey(Estimate, models.CASCADE, null=True, related_name="+")
    option = models.CharField(max_length=100, blank=True)
    harm = models.FloatField(default=0)
    intrusion = models.FloatField(default=0)
    cost = models.FloatField(default=0)
    mentions = models.JSONField()
    """For each of the plan's lists that names the case: the list, the place in it and the item."""


class PlanDissent(WrittenOnce):
    """Disagreement with a plan as a whole, with what it gives one case, or with what a meeting decided."""

    plan = models.ForeignKey(AdoptedPlan, models.CASCADE, null=True, blank=True, related_name="dissents")
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="plan_dissents")
    by = models.CharField(max_length=150)
    text = long_text()


class Meeting(models.Model):
    """A sitting of a team's panel. Its minutes can be added to until it is closed."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="meetings")
    chair = models.ForeignKey(User, models.PROTECT, related_name="+")
    attendees = models.ManyToManyField(User, related_name="+", blank=True)
    guests = models.CharField(max_length=1000, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team"], condition=models.Q(closed_at=None), name="one_open_meeting"
            )
        ]

    @property
    def held_on(self) -> date:
        return timezone.localdate(self.started_at)


class Minute(CaseRecord, WrittenOnce):
    """What a meeting recorded on one case at one go. With nothing recorded, the case was not reached."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="minutes")
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="minutes")
    why = models.CharField(max_length=500, blank=True)
    """Why the case was on the agenda."""
    decision = models.ForeignKey(Decision, models.CASCADE, null=True, blank=True, related_name="+")
    action = models.ForeignKey(Action, models.CASCADE, null=True, blank=True, related_name="minutes")
    dissent = models.ForeignKey(PlanDissent, models.CASCADE, null=True, blank=True, related_name="+")
