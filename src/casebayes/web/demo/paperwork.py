"""What the staff wrote on their cases: summaries, levels of concern, people at risk, dates and plans."""

from collections import defaultdict
from datetime import timedelta
from typing import Any, TypeVar

from django.db.models import OuterRef, Subquery

from casebayes.web.cases.attention.reason import DAYS_OF_NOTICE
from casebayes.web.cases.models import Action, Case, Concern, ConcernRating, Plan, Summary
from casebayes.web.cases.models.case import CaseRecord
from casebayes.web.cases.services.concern import LONGEST_GAP_DAYS
from casebayes.web.casework.people.models import KeyDate, Party, SafetyPlan
from casebayes.web.demo.dates import days_ago, morning_of

R = TypeVar("R", bound=CaseRecord)

# Each after those that it refers to.
_ORDER = (Summary, ConcernRating, Party, SafetyPlan, KeyDate, Plan, Action)


class Paperwork:
    """Records written by a case's owner, ``ago`` days before today, and kept until :meth:`store`."""

    def __init__(self) -> None:
        self._waiting: dict[type[CaseRecord], list[Any]] = defaultdict(list)

    def summary(self, case: Case, ago: int, text: str) -> None:
        self._write(Summary, case, ago, text=text)

    def concern(self, case: Case, ago: int, level: Concern, reason: str) -> None:
        """The next review falls as late as the level allows. Give a case's ratings oldest first."""
        self._write(ConcernRating, case, ago, level=level, reason=reason)
        case.concern, case.concern_on = level, days_ago(ago)
        case.review_on = days_ago(ago - LONGEST_GAP_DAYS[level])

    def at_risk(self, case: Case, ago: int, name: str, details: str, kind: str = Party.Kind.PERSON) -> Party:
        return self._write(Party, case, ago, kind=kind, name=name, details=details)

    def safety_plan(self, party: Party, ago: int, measures: str, **content: Any) -> None:
        """They were warned that day, unless ``content`` says otherwise."""
        case, day = party.case, days_ago(ago)
        warning = {} if "warned" in content else {"warned": SafetyPlan.Warned.YES, "warned_on": day}
        self._write(
            SafetyPlan,
            case,
            ago,
            party=party,
            owner=case.owner,
            measures=measures,
            concern=case.concern or 0,
            covers_until=day + timedelta(days=DAYS_OF_NOTICE),
            **warning | content,
        )

    def key_date(self, case: Case, ago: int, **details: Any) -> None:
        self._write(KeyDate, case, ago, **details)

    def plan(self, case: Case, ago: int, text: str) -> None:
        self._write(Plan, case, ago, text=text, review_on=case.review_on)

    def action(self, case: Case, ago: int, text: str, *, due_in: int, partner: str = "") -> Action:
        given = {"assignee": case.owner, "partner": partner, "due_on": days_ago(-due_in)}
        return self._write(Action, case, ago, text=text, **given)

    def store(self) -> None:
        for model in _ORDER:
            model.objects.bulk_create(self._waiting.pop(model, []))
        newest = SafetyPlan.objects.filter(party=OuterRef("pk")).order_by("-pk").values("pk")[:1]
        Party.objects.update(safety_plan=Subquery(newest))

    def _write(self, model: type[R], case: Case, ago: int, **fields: Any) -> R:
        entry = model(case=case, author=case.owner, created_at=morning_of(days_ago(ago)), **fields)
        self._waiting[model].append(entry)
        return entry
