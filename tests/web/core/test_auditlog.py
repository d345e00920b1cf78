import pytest

from casebayes.web.cases.models import Case
from casebayes.web.core.auditlog.chain import record, verify
from casebayes.web.core.auditlog.models import Entry, Head
from casebayes.web.core.auditlog.search import entries_about
from tests.web.factories import at_once, days_ago


@pytest.fixture
def log(db):
    return [record(None, "case.read", number, on=days_ago(1), whole=True) for number in (1, 2, [1, 3])]


def test_a_sound_log_verifies(log, run):
    finished = run("log", "verify", "--format", "json", "--expect", log[0].digest)
    assert finished.status == 0
    assert finished.json == {"intact": True, "entries": 3, "digest": log[2].digest, "fault": None}
    assert set(entries_about(1)) == {log[0], log[2]}


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda: Entry.objects.filter(pk=2).update(case_id=9), "entry 2 has been altered"),
        (lambda: Entry.objects.filter(pk=1).update(details={}), "entry 1 has been altered"),
        (lambda: Entry.objects.filter(pk=2).delete(), "entry 2 is missing"),
        (lambda: Entry.objects.filter(pk=3).delete(), "entry 3 is missing"),
        (lambda: Head.objects.all().delete(), "does not end where it should"),
    ],
)
def test_damage_is_found(log, run, damage, fault):
    damage()
    finished = run("log", "verify")
    assert finished.status == 1
    assert fault in finished.out


def test_a_noted_digest_exposes_a_rewritten_log(log):
    Entry.objects.all().delete()
    Head.objects.all().delete()
    record(None, "case.read", 1)
    assert verify().fault is None
    assert verify(log[2].digest).fault


def test_text_is_refused(db):
    with pytest.raises(TypeError):
        record(None, "case.search", words=["Exampleton"])


def test_the_chain_survives_erasure(unit, case):
    unit.add_report(case)
    case.subject.delete()
    assert not Case.objects.exists()
    assert entries_about(case.pk).count() == 2
    assert verify().fault is None


def test_concurrent_writers_make_one_chain(transactional_db):
    at_once(*[lambda: [record(None, "case.read", 1) for _ in range(10)]] * 8)
    assert (verify().entries, verify().fault) == (80, None)
