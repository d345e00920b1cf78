"""Every pair of changes to one case: the second lands at a seeded moment during the first.

``CASEBAYES_TEST_SEEDS`` sets how many moments are tried for each pair.
"""

import os
import random
from copy import deepcopy
from functools import partial

import polars as pl
import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.http import Http404

from casebayes.errors import InputError
from casebayes.web.cases.middleware import _MISSING_RECORD
from casebayes.web.cases.models import Case, Concern, Report
from casebayes.web.cases.services import batches, concern, estimates, lifecycle, reports
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.validation import SPELL_SIGNALS, check_rows
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.people import merge, parties
from casebayes.web.casework.supervision import closure, escalation, handover
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.database import execute
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.imports.undo import undo_import
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.services import receive
from casebayes.web.panel.services import meetings
from tests.web.factories import Unit, days_ago, make_user
from tests.web.strain.test_races import before_query, between_transactions
from tests.web.strain.walking import undone

SEEDS = int(os.environ.get("CASEBAYES_TEST_SEEDS", 1))


@pytest.fixture(scope="module")
def busy(django_db_setup, django_db_blocker):
    """A case with something for each change to act on."""
    with django_db_blocker.unblock(), undone():
        unit = Unit()
        case, unit.twin, unit.colleague = unit.case, unit.open_case(), make_user("analyst", unit.team)
        import_visits(unit, "Imported", [days_ago(20), days_ago(30)])
        unit.report = case.reports.filter(signal="venue_visit").earliest("date")
        unit.sent = Import.objects.create(
            user=unit.supervisor, kind="reports", state="done", batch=unit.report.batch
        )
        unit.closure = closure.propose_closure(unit.analyst, case, "Settled.")
        unit.referral = receive(unit.analyst, name="Ada Fictive", summary="A threat.")
        unit.meeting = meetings.open_meeting(unit.supervisor, unit.team, [unit.analyst])
        estimates.current_estimate(case)
        yield unit


def import_visits(unit, word, dates):
    cells = {"date": dates, "case": unit.case.reference, "signal": "venue_visit", "value": "yes"}
    rows = pl.DataFrame(cells | {"note": word, "origin": word})
    batches.import_rows(unit.supervisor, check_rows(unit.supervisor, rows))


def edit(unit, word, **changes):
    lifecycle.edit_case(unit.supervisor, unit.case, unit.case.edits, area=word, **changes)


# Each leaves its word in what it stores. The pages that ask for them were drawn before the race.
CHANGES = {
    "report": lambda u, word: reports.add_report(
        u.analyst, u.case, days_ago(2), "venue_visit", "yes", note=word
    ),
    "import": lambda u, word: import_visits(u, word, [days_ago(9)]),
    "correct": lambda u, word: reports.correct_report(u.analyst, u.report, "Wrong.", value="no", note=word),
    "withdraw": lambda u, word: reports.withdraw_report(u.analyst, u.report, word),
    "undo import": lambda u, word: undo_import(u.sent, word),
    "attach file": lambda u, word: attach(u.analyst, u.report, f"{word}.txt", word.encode()),
    "attach referral": lambda u, word: triage.attach(u.analyst, u.referral, u.case),
    "restrict": partial(edit, restricted=True),
    "hand over": lambda u, word: handover.hand_over(u.supervisor, u.case, u.colleague, word),
    "concern": lambda u, word: concern.set_concern(u.analyst, u.case, Concern.HIGH, word, None),
    "plan": lambda u, word: records.set_plan(u.analyst, u.case, word, days_ago(-7), None),
    "person at risk": lambda u, word: parties.add_party(u.analyst, u.case, "person", word),
    "escalate": lambda u, word: escalation.escalate(u.analyst, u.case, word),
    "minute": lambda u, word: meetings.record_item(
        u.supervisor, u.meeting, u.case, meetings.ItemOutcome(summary=word, reason="Agreed.")
    ),
    "close": lambda u, word: closure.sign_off(u.supervisor, u.closure, word),
    "merge in": lambda u, word: merge.merge_cases(u.supervisor, u.case, u.twin, word),
    "merge away": lambda u, word: merge.merge_cases(u.supervisor, u.twin, u.case, word),
    "unmerge": lambda u, word: merge.undo_merge(u.supervisor, u.merge, word),
    "reopen": lambda u, word: lifecycle.reopen_case(u.analyst, u.case, word),
    "erase": lambda u, word: delete_cases(u.supervisor, [u.case], Ground.MISTAKE),
}
WORDLESS = {"attach referral", "erase"}
# What no other change undoes.
LASTING = {
    "restrict": lambda u: {"restricted": True},
    "hand over": lambda u: {"owner": u.colleague},
    "concern": lambda u: {"concern": Concern.HIGH},
    "attach referral": lambda u: {"pk__in": Referral.objects.values("case")},
}


def ready_for(busy, names):
    unit = deepcopy(busy)
    if "unmerge" in names:
        unit.merge = merge.merge_cases(unit.supervisor, unit.case, unit.twin, "One person.")
    if "reopen" in names:
        closure.sign_off(unit.supervisor, deepcopy(unit.closure))
    unit.case.refresh_from_db()
    return unit


def is_accepted(name, unit, word):
    try:
        CHANGES[name](deepcopy(unit), word)
    except (InputError, Http404, PermissionDenied):
        return False
    except _MISSING_RECORD:  # The pages answer 404 to these, if the case has been erased.
        if Case.objects.filter(pk=unit.case.pk).exists():
            raise
        return False
    return True


def moments_in(name, busy):
    """How many queries the change makes outside its transactions."""
    with undone():
        unit, moments = ready_for(busy, [name]), []
        with between_transactions(partial(moments.append, None)):
            assert is_accepted(name, unit, "Alone")
        return len(moments)


def everything_stored():
    tables = [model._meta.db_table for model in apps.get_models() if model._meta.app_label != "catalogue"]
    return str([execute(f"SELECT * FROM {connection.ops.quote_name(table)}") for table in tables])


def faults_after(unit, outcomes):
    """``outcomes`` has each change's name, its word, and whether it was acknowledged."""
    accepted, stored = [name for name, _, is_done in outcomes if is_done], everything_stored()
    this_case = Case.objects.filter(pk=unit.case.pk)
    if not accepted:
        yield "both were refused"
    if this_case.exists() == ("erase" in accepted):
        yield "the erasure's answer was wrong"
    for name, word, is_done in outcomes:
        is_due = is_done and this_case.exists()
        if name not in WORDLESS and (word in stored) != is_due:
            yield f"{name} was lost" if is_due else f"{name} was left behind"
        if is_due and name in LASTING and not this_case.filter(**LASTING[name](unit)).exists():
            yield f"{name} was overwritten"
        counted = Report.objects.filter(note=word, withdrawn=None, case__merged_into=None)
        if is_due and name in ("report", "import", "correct") and counted.count() != 1:
            yield f"{name} counts {counted.count()} times"
    for case in Case.objects.all():
        spells = case.reports.filter(signal__in=SPELL_SIGNALS, withdrawn=None)
        if case.is_closed != (spells.latest("date", "pk").signal == "closed"):
            yield "a status disagrees with its rows"
        if case.merged_into and case.merged_into.merged_into:
            yield "a case was merged into a merged case"
        if not case.is_closed:
            fresh = assess_case(case).result
            if estimates.current_estimate(case).risk != pytest.approx(fresh.risk):
                yield "an estimate is stale"
    if fault := verify().fault:
        yield fault


def race(busy, first, second, moment):
    with undone():
        unit, outcomes = ready_for(busy, (first, second)), []

        def make(name, word):
            outcomes.append((name, word, is_accepted(name, unit, word)))

        with before_query(moment, partial(make, second, "Secondword")) as ran:
            make(first, "Firstword")
        if not ran:
            make(second, "Secondword")
        return [f"{second} at query {moment} of {first}: {fault}" for fault in faults_after(unit, outcomes)]


@pytest.fixture(scope="module")
def moments(busy):
    return {name: moments_in(name, busy) for name in CHANGES}


@pytest.mark.parametrize("name", CHANGES)
def test_nothing_acknowledged_is_lost_and_figures_and_log_stay_sound(name, busy, moments, db):
    faults = []
    for other in list(CHANGES)[list(CHANGES).index(name) :]:
        for seed in range(SEEDS):
            chance = random.Random(f"{name} {other} {seed}")
            first, second = chance.sample([name, other], 2)
            faults += race(busy, first, second, chance.randrange(moments[first]))
    assert faults == []
