from functools import partial
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Decision, Disclosure, Review
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.estimates import current_estimate, mark_looked
from casebayes.web.cases.services.lifecycle import edit_case, reopen_case
from casebayes.web.cases.services.opening import open_cases
from casebayes.web.cases.services.reports import correct_report
from casebayes.web.core.conflicts import EditConflictError
from tests.web.factories import at_once, days_ago


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"lawful_basis": " "}, "lawful_basis"),
        ({"basis_fact": ""}, "basis_fact"),
        ({"name": "a\0b"}, "name"),
        ({"area": "x" * 101}, "area"),
        ({"reference": " ärende-1"}, "reference"),
        ({"opened_on": days_ago(-2)}, "opened_on"),
    ],
)
def test_one_faulty_case_opens_none(unit, fields, where):
    news = [unit.new_case(reference="ÄRENDE-1", line=2), unit.new_case(line=3, **fields)]
    with pytest.raises(InputError) as refusal:
        open_cases(unit.supervisor, news)
    assert [fault.where for fault in refusal.value.faults] == [f"row 3, {where}"]
    assert not Case.objects.exists()


def test_a_case_belongs_to_a_team_of_its_opener_and_owner(unit):
    with pytest.raises(InputError, match="not in that team"):
        open_cases(unit.outsider, [unit.new_case()])
    with pytest.raises(InputError, match="owner must be"):
        open_cases(unit.analyst, [unit.new_case(owner=unit.modeller)])


def test_of_two_edits_at_once_one_is_told(transactional_db, unit, case):
    def edit(area):
        try:
            return edit_case(unit.analyst, case, 0, area=area, aliases=[area]).area
        except EditConflictError:
            return None

    (kept,) = filter(None, at_once(partial(edit, "Éast"), partial(edit, "Wést")))
    assert Case.objects.values_list("area", "subject__aliases__name").get() == (kept, kept)


def test_a_closed_case_keeps_its_figure_and_a_report_raises_one_review(unit, case, travel):
    at_closure = unit.close_case(case).estimate
    travel(30)
    unit.add_report(case)
    unit.add_report(case, "vehicle_hired")
    assert current_estimate(case) == at_closure
    assert (Review.objects.get().cause, Review.objects.get().due_on) == ("report_on_closed", days_ago(-3))
    assert reopen_case(unit.analyst, case, "New reports").risk > at_closure.risk


@pytest.mark.parametrize("opened_days_ago", [0, 60])
def test_the_engine_agrees_however_often_a_case_closes_in_a_day(unit, opened_days_ago):
    case = unit.open_case(opened_on=days_ago(opened_days_ago))
    for change in (unit.close_case, partial(reopen_case, unit.analyst)) * 2:
        case = change(case, "Second thoughts")
        assert assess_case(case).result.closed == case.is_closed


def test_a_look_gives_the_one_before(unit, case):
    assert mark_looked(unit.analyst, case) is None
    risk_seen = case.risk
    unit.add_report(case)
    assert mark_looked(unit.analyst, case).risk == risk_seen != case.risk


def test_deleting_a_subject_leaves_none_of_their_text(transactional_db, unit):
    secret = "Quillfeather"
    case = unit.open_case(name=secret, aliases=[secret], reference=secret, basis_fact=secret)
    report = correct_report(
        unit.analyst, unit.add_report(case, origin=secret, note=secret), secret, grade="1A"
    )
    Decision.objects.create(case=case, author=unit.analyst, summary=secret, estimate=case.estimate)
    Disclosure.objects.create(case=case, author=unit.analyst, recipient=secret).reports.add(report)
    case.subject.delete()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            assert secret.lower() not in str(cursor.fetchall()).lower()
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            assert secret.encode() not in Path(connection.settings_dict["NAME"]).read_bytes()


def test_references_that_an_export_could_not_tell_apart_are_one(unit):
    unit.open_case(reference="Ash-1")
    with pytest.raises(InputError, match="reference"):
        unit.open_case(reference="ASH-1.")
