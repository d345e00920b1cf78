"""Everything on a case's file, newest first. To add a sort of record, add a ``TimelineSource``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import Model, QuerySet

from casebayes.web.cases.models import ReasonRecord
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot


@dataclass(frozen=True)
class TimelineSource:
    """``template`` draws one ``record``. ``group`` is the filter that shows it."""

    group: str
    template: str
    records: Callable[[CaseSnapshot], QuerySet[Any]]
    dated: str = "created_at__date"
    entered: str = "created_at"


def _written(records: str, *related: str) -> Callable[[CaseSnapshot], QuerySet[Any]]:
    return lambda snapshot: snapshot.known(getattr(snapshot.case, records).select_related("author", *related))


def _later(template: str, records: str, step: str) -> TimelineSource:
    """A second step on a record, such as its answer, which has the fields ``STEP_at`` and ``STEP_by``."""

    def taken(snapshot: CaseSnapshot) -> QuerySet[Any]:
        found: QuerySet[Any] = getattr(snapshot.case, records).select_related(f"{step}_by")
        return found.filter(**{f"{step}_at__date__lte": snapshot.day})

    return TimelineSource("Supervision", template, taken, f"{step}_at__date", f"{step}_at")


def _answers(snapshot: CaseSnapshot) -> QuerySet[ReasonRecord]:
    """Reasons for attention that someone answered in words, and did not only read."""
    answered = snapshot.case.reason_records.filter(dealt_at__date__lte=snapshot.day).exclude(outcome="")
    return answered.select_related("dealt_by")


SOURCES = [
    TimelineSource("Reports", "casework/timeline/report.html", lambda snapshot: snapshot.reports, "date"),
    TimelineSource("Documents", "documents/timeline.html", _written("documents", "withdrawn_by"), "date"),
    TimelineSource("Notes", "casework/timeline/note.html", lambda snapshot: snapshot.notes, "date"),
    TimelineSource("Notes", "casework/timeline/summary.html", lambda snapshot: snapshot.summaries),
    TimelineSource("Decisions", "casework/timeline/decision.html", lambda snapshot: snapshot.decisions),
    TimelineSource("Decisions", "casework/timeline/dissent.html", lambda snapshot: snapshot.dissents),
    TimelineSource("Decisions", "attention/timeline/rating.html", _written("ratings")),
    TimelineSource("Decisions", "attention/timeline/answer.html", _answers, "dealt_at__date", "dealt_at"),
    TimelineSource(
        "Decisions",
        "questionnaires/timeline/appraisal.html",
        _written("appraisals", "version__instrument"),
        "date",
    ),
    TimelineSource("Plan", "casework/timeline/plan.html", lambda snapshot: snapshot.plans),
    TimelineSource(
        "Plan", "casework/timeline/action.html", lambda m: m.actions_done, "done_at__date", "done_at"
    ),
    TimelineSource(
        "Plan", "casework/timeline/review.html", lambda m: m.reviews_done, "done_at__date", "done_at"
    ),
    TimelineSource("People and dates", "people/timeline/party.html", _written("parties")),
    TimelineSource(
        "People and dates", "people/timeline/key_date.html", _written("key_dates", "party"), "date"
    ),
    TimelineSource("Plan", "people/timeline/safety_plan.html", _written("safety_plans", "party", "owner")),
    TimelineSource("Supervision", "people/timeline/merge.html", _written("merges")),
    _later("people/timeline/unmerge.html", "merges", "undone"),
    TimelineSource(
        "Supervision", "supervision/timeline/handover.html", _written("handovers", "giver", "taker")
    ),
    TimelineSource("Supervision", "supervision/timeline/escalation.html", _written("escalations")),
    _later("supervision/timeline/acknowledgement.html", "escalations", "answered"),
    TimelineSource("Supervision", "supervision/timeline/closure.html", _written("closures")),
    _later("supervision/timeline/sign_off.html", "closures", "answered"),
]


class Place(NamedTuple):
    """Where a record stands in the timeline. Only a page's worth of records is ever loaded."""

    date: date
    entered: datetime
    source: int
    pk: int


class TimelineEntry(NamedTuple):
    date: date
    template: str
    record: Model


def groups() -> list[str]:
    return list(dict.fromkeys(source.group for source in SOURCES))


def places(snapshot: CaseSnapshot, group: str | None = None) -> list[Place]:
    found = [
        Place(dated, entered, number, pk)
        for number, source in enumerate(SOURCES)
        if group in (None, source.group)
        for dated, entered, pk in source.records(snapshot).values_list(source.dated, source.entered, "pk")
    ]
    return sorted(found, reverse=True)


def events_at(snapshot: CaseSnapshot, wanted: Sequence[Place]) -> list[TimelineEntry]:
    loaded = {
        number: source.records(snapshot).in_bulk([place.pk for place in wanted if place.source == number])
        for number, source in enumerate(SOURCES)
    }
    return [
        TimelineEntry(place.date, SOURCES[place.source].template, loaded[place.source][place.pk])
        for place in wanted
    ]
