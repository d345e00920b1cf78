"""A case's file today, or as it stood at the end of a past day."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TypeVar

from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from casebayes.assessment.findings import CaseResult
from casebayes.assessment.red_flags import red_flag_positions
from casebayes.errors import InputError
from casebayes.evidence.in_force import InForce, rows_in_force
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import (
    Action,
    Case,
    ConcernRating,
    Decision,
    Dissent,
    Note,
    Plan,
    Report,
    Review,
    Summary,
)
from casebayes.web.cases.services.assessment import CaseAssessment, assess_case, assess_rows
from casebayes.web.cases.services.details import RESTRICTED, details_of
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX, SPELL_SIGNALS
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class CaseSnapshot:
    """A case's records as known at the end of the day ``on``, or now if that is ``None``."""

    case: Case
    on: date | None = None

    def __post_init__(self) -> None:
        if self.on and self.on > timezone.localdate():
            raise InputError(f"{day(self.on)} has not come yet. Choose today or an earlier date.")
        if self.on and not self.standing.filter(date__lte=self.on).exists():
            raise InputError(f"Nothing was known about this case on {day(self.on)}.")

    @property
    def day(self) -> date:
        return self.on or timezone.localdate()

    @cached_property
    def version(self) -> ModelVersion:
        return live_version(self.case.model_id, self.on)

    @cached_property
    def details(self) -> dict[str, str]:
        return details_of(self.case, self.on)

    @property
    def is_restricted(self) -> bool:
        return self.details["restricted"] == RESTRICTED[True] if self.on else self.case.restricted

    def known(self, records: QuerySet[M], entered: str = "created_at__date") -> QuerySet[M]:
        """The records whose ``entered`` date had come."""
        return records.filter(**{f"{entered}__lte": self.on}) if self.on else records

    @property
    def reports(self) -> QuerySet[Report]:
        """Withdrawn ones too. Ask ``is_withdrawn``, since a row may have been withdrawn since."""
        return self.known(self.case.reports.select_related("author", "withdrawn_by"), "recorded")

    @property
    def standing(self) -> QuerySet[Report]:
        return self.reports.filter(Q(withdrawn=None) | Q(withdrawn__gt=self.day))

    def is_withdrawn(self, report: Report) -> bool:
        return report.withdrawn is not None and report.withdrawn <= self.day

    def note_of(self, report: Report) -> str:
        """An override's reason is reworded in place, and its former words are in the row that it corrects."""
        while self.on and report.corrects and report.corrects.recorded > self.on:
            report = report.corrects
        return report.note

    @cached_property
    def assessed(self) -> CaseAssessment:
        return assess_case(self.case, self.on)

    @cached_property
    def _in_force(self) -> InForce:
        return rows_in_force(self.assessed.assessment.history_of(self.case.reference))

    def _stored(self, positions: list[int]) -> list[Report]:
        if not positions:
            return []
        ids = self.assessed.frame["sequence"].gather(positions).to_list()
        return list(self.reports.filter(pk__in=ids).order_by("date", "pk"))

    @cached_property
    def closure(self) -> Report | None:
        """The row that closed the case, if it was closed."""
        last = self.standing.filter(signal__in=SPELL_SIGNALS).order_by("date", "pk").last()
        return last if last and last.signal == "closed" else None

    def figure_at_closure(self) -> CaseResult | None:
        if not self.closure:
            return None
        if self.case.closed_on == self.closure.date:
            return current_estimate(self.case).as_result(self.case)
        if stored := self.known(self.case.estimates.filter(as_of=self.closure.date)).order_by("pk").last():
            return stored.as_result(self.case)
        # None was stored that day if the figure had not moved, or the history came from elsewhere.
        known_on = self.closure.recorded
        version = live_version(self.case.model_id, known_on)
        return next(iter(assess_rows(rows_frame(self.case), version, self.closure.date, known_on)), None)

    @property
    def override(self) -> Report | None:
        return next(iter(self._stored(self._in_force.overrides)), None)

    @property
    def adjustments(self) -> list[Report]:
        return self._stored(self._in_force.adjustments)

    @property
    def watches(self) -> list[Report]:
        return self._stored(self._in_force.watches)

    @property
    def recent_incidents(self) -> list[Report]:
        """They are red flags too, though a result lists only what the model marks as one."""
        days = self.version.definition.flags.recent_days
        return [each for each in self._unlisted_red_flags if (self.day - each.date).days <= days]

    @property
    def earlier_red_flags(self) -> list[Report]:
        return self._unlisted_red_flags[len(self.recent_incidents) :]

    @cached_property
    def _unlisted_red_flags(self) -> list[Report]:
        """The latest report of each kind that the result does not list, newest first."""
        listed = {flag.signal for flag in self.assessed.result.red_flags}
        positions = red_flag_positions(self.assessed.assessment.history_of(self.case.reference))
        reports = sorted(self._stored(positions.tolist()), key=lambda each: each.date)
        latest = {each.signal: each for each in reports if each.signal not in listed}
        return sorted(latest.values(), key=lambda each: each.date, reverse=True)

    @property
    def circumstances(self) -> list[Report]:
        """The latest start of each circumstance in force, restraints first."""
        names, parts = self.assessed.result.circumstances, self.version.definition.circumstances
        starts = self.standing.filter(
            signal__startswith=CIRCUMSTANCE_PREFIX, value="start", date__lte=self.day
        )
        latest = {each.signal: each for each in starts.order_by("date", "pk")}
        ordered = sorted(names, key=lambda name: not parts[name].restrains)
        return [latest[CIRCUMSTANCE_PREFIX + name] for name in ordered]

    @property
    def notes(self) -> QuerySet[Note]:
        return self._newest_first(self.case.notes.all())

    @property
    def summaries(self) -> QuerySet[Summary]:
        return self._newest_first(self.case.summaries.all())

    @property
    def rating(self) -> ConcernRating | None:
        return self._newest_first(self.case.ratings.all()).first()

    @property
    def plans(self) -> QuerySet[Plan]:
        return self._newest_first(self.case.plans.all())

    @property
    def decisions(self) -> QuerySet[Decision]:
        return self._newest_first(self.case.decisions.select_related("estimate__version"))

    @property
    def dissents(self) -> QuerySet[Dissent]:
        return self._newest_first(self.case.dissents.select_related("decision"))

    @property
    def actions_owed(self) -> QuerySet[Action]:
        return self._owed(self.known(self.case.actions.select_related("assignee")))

    @property
    def reviews_owed(self) -> QuerySet[Review]:
        return self._owed(self.known(self.case.reviews.all(), "raised_at__date"))

    @property
    def actions_done(self) -> QuerySet[Action]:
        return self._done(self.case.actions.all())

    @property
    def reviews_done(self) -> QuerySet[Review]:
        return self._done(self.case.reviews.all())

    def _newest_first(self, records: QuerySet[M]) -> QuerySet[M]:
        return self.known(records).select_related("author").order_by("-pk")

    def _owed(self, records: QuerySet[M]) -> QuerySet[M]:
        return records.filter(Q(done_at=None) | Q(done_at__date__gt=self.day)).order_by("due_on", "pk")

    def _done(self, records: QuerySet[M]) -> QuerySet[M]:
        return records.filter(done_at__date__lte=self.day).select_related("done_by").order_by("-done_at")
