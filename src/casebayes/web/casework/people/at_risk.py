"""Who is at risk on a case, and the dates to come: now, or as known at the end of a past day."""

from datetime import date
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from casebayes.assessment.report.labels import signal_label
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX, restraint_signals
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.people.key_dates import rows_for
from casebayes.web.casework.people.models import KeyDate, Party


class DateToCome(NamedTuple):
    """A key date, or else a planned circumstance that came as a row, as from an import."""

    date: date
    label: str
    text: str
    key_date: KeyDate | None = None
    report_id: int | None = None

    @property
    def is_check(self) -> bool:
        return bool(self.key_date and self.key_date.kind == KeyDate.Kind.CHECK)


def standing_parties(case: Case, on: date | None = None) -> list[Party]:
    """Victims first, then others at risk. Each one's ``safety_plan`` is the one that was in force."""
    known = CaseSnapshot(case, on).known
    standing = known(case.parties.filter(_not_ended(on))).select_related(
        "safety_plan__owner", "safety_plan__author"
    )
    order = [Party.Kind.VICTIM, *Party.AT_RISK, *Party.Kind.values]
    parties = sorted(standing, key=lambda party: (order.index(party.kind), party.pk))
    if on:
        plans = {
            plan.party_id: plan for plan in known(case.safety_plans.select_related("owner")).order_by("pk")
        }
        for party in parties:
            party.safety_plan = plans.get(party.pk)
    return parties


def dates_to_come(case: Case, on: date | None = None) -> list[DateToCome]:
    """A case's key dates and planned circumstances from a day onward, soonest first."""
    snapshot, today = CaseSnapshot(case, on), on or timezone.localdate()
    model = snapshot.version.definition
    standing = snapshot.known(case.key_dates.filter(_not_ended(on), date__gte=today)).select_related("party")
    if not on:  # There is nothing to check once the person is out, or the restraint has been withdrawn.
        standing = standing.exclude(kind=KeyDate.Kind.CHECK, case__risk_at_large=None)
    dates = [DateToCome(each.date, each.get_kind_display(), each.text, each) for each in standing]
    entered = {(each.date, *row) for each in standing for row in rows_for(each.kind, model)}
    for row in snapshot.standing.filter(signal__startswith=CIRCUMSTANCE_PREFIX, date__gt=today):
        if (row.date, row.signal, row.value) not in entered:
            label = "Begins" if row.value == "start" else "Ends"
            label = "Release" if row.signal in restraint_signals(model) else label
            dates.append(DateToCome(row.date, label, signal_label(row.signal, model), report_id=row.pk))
    return sorted(dates, key=lambda each: each.date)


def _not_ended(on: date | None) -> Q:
    return Q(ended_on=None) | Q(ended_on__gt=on) if on else Q(ended_on=None)
