"""A case's stored figures, and when each user last saw them."""

from datetime import date

import numpy as np
from django.db import models
from django.utils import timezone

from casebayes.assessment.findings import CaseResult, Flag, FlagKind
from casebayes.decision.cases import CaseBelief
from casebayes.model.names import fold
from casebayes.web.cases.models.case import Case
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce

BELIEF_TYPE = "<f8"


class Estimate(WrittenOnce):
    """A case's figures as they were given. They stand from ``as_of`` until the case's next estimate."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="estimates", db_index=False)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+", db_index=False)
    as_of = models.DateField()
    horizon = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    error = models.TextField(blank=True)
    risk = models.FloatField(null=True)
    risk_without_override = models.FloatField(null=True)
    risk_at_large = models.FloatField(null=True)
    """Given only while the person is held."""
    release_date = models.DateField(null=True)
    # Lists of pairs, because PostgreSQL would reorder an object's keys.
    states = models.JSONField(default=list)
    regimes = models.JSONField(default=list)
    flags = models.JSONField(default=list)
    counted_reports = models.PositiveIntegerField(default=0)
    last_evidence = models.DateField(null=True)

    # What decisions need of an open case, so that a team's cases are weighed without reading their reports.
    belief = models.BinaryField(default=b"")
    pace = models.FloatField(default=1.0)
    option = models.TextField(blank=True)
    """The option in force, folded."""
    outlook = models.JSONField(null=True)
    """The circumstances ahead, as the fields of an ``Outlook``; null where there are none."""

    class Meta:
        indexes = [
            models.Index(fields=["case", "as_of"]),
            models.Index(
                fields=["id"],
                condition=models.Q(risk_without_override__isnull=False),
                name="estimates_overridden",
            ),
        ]

    @staticmethod
    def figures_of(result: CaseResult) -> dict[str, object]:
        """This model's field values for a ``CaseResult``."""
        return {
            "error": result.error or "",
            "risk": result.risk,
            "risk_without_override": result.risk_without_override,
            "risk_at_large": result.risk_at_large,
            "release_date": result.release_date,
            "states": [list(pair) for pair in result.states.items()],
            "regimes": [list(pair) for pair in result.regimes.items()],
            "flags": [
                [flag.kind.value, flag.date and flag.date.isoformat(), flag.signal] for flag in result.flags
            ],
            "counted_reports": result.counted_reports,
            "last_evidence": result.last_evidence,
        }

    @staticmethod
    def belief_of(case: CaseBelief) -> dict[str, object]:
        """This model's field values for the belief state that planning needs."""
        belief = b"" if case.belief is None else np.asarray(case.belief, BELIEF_TYPE).tobytes()
        planned, unplanned, restrained = case.outlook
        outlook = [list(map(list, planned)), list(map(list, unplanned)), restrained]
        return {
            "belief": belief,
            "pace": case.pace,
            "option": fold(case.option),
            "outlook": outlook if any(outlook) else None,
        }

    def as_result(self, case: Case) -> CaseResult:
        """The figures in the form that ``casebayes.reporting`` takes."""
        return CaseResult(
            case=case.reference,
            error=self.error or None,
            risk=self.risk,
            risk_without_override=self.risk_without_override,
            risk_at_large=self.risk_at_large,
            release_date=self.release_date,
            states=dict(self.states),
            regimes=dict(self.regimes),
            flags=self.raised_flags,
            closed=case.is_closed,
            counted_reports=self.counted_reports,
            last_evidence=self.last_evidence,
        )

    @property
    def raised_flags(self) -> tuple[Flag, ...]:
        return tuple(
            Flag(FlagKind(kind), date.fromisoformat(day) if day else None, signal)
            for kind, day, signal in self.flags
        )


class LastLook(models.Model):
    """When a user last saw a case, and the risk that they saw."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="looks")
    at = models.DateTimeField(default=timezone.now)
    risk = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case"], name="one_look_per_user_and_case")]
