import pytest

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.governance.retention.schedule import keep, owed_reviews, raise_due_reviews
from tests.web.factories import days_ago

FIVE_YEARS = 1827


def due(user):
    raise_due_reviews()
    return [review.case for review in owed_reviews(user)]


def test_retention_falls_due_once_and_again_after_a_case_is_kept(unit, travel):
    old = unit.open_case(opened_on=days_ago(FIVE_YEARS))
    young = unit.open_case(opened_on=days_ago(FIVE_YEARS - 3))
    assert due(unit.supervisor) == due(unit.supervisor) == [old]
    assert due(unit.outsider) == []
    keep(unit.supervisor, old, "Still writing to the victim")
    with pytest.raises(InputError, match="not due"):
        keep(unit.supervisor, old, "Again")
    travel(FIVE_YEARS - 3)
    assert due(unit.supervisor) == [young]
    travel(FIVE_YEARS)
    assert set(due(unit.supervisor)) == {young, old} == set(Case.objects.all())


def test_a_unit_sets_the_age(unit, settings):
    settings.RETENTION_YEARS = 1
    case = unit.open_case(opened_on=days_ago(366))
    assert due(unit.supervisor) == [case]
