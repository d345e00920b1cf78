import logging
import random
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.db import OperationalError, connection

from casebayes.web.cases.models import Case, Note, Subject
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.auditlog.search import entries_about
from casebayes.web.core.database import execute
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import Run, SupersededError
from casebayes.web.governance.retention import erasure, redaction, vacuum
from casebayes.web.governance.retention.models import Erasure
from casebayes.web.intake.imports.models import Import, ImportFile
from casebayes.web.intake.referrals import services as intake
from casebayes.web.panel.models import AdoptedPlan
from tests.web.factories import bearer, days_ago
from tests.web.tables import fill, personal_models

MARKER = "qzxvmarker"
GROUND = erasure.Ground.REQUEST

# A table belongs here only if no text about a case's person can reach it. Otherwise hang it from Case.
IMPERSONAL = {
    "accounts": "Team User User_teams",
    "api": "Token",
    "auditlog": "Entry Head",
    "auth": "Group Group_permissions Permission",
    "axes": "AccessAttempt AccessAttemptExpiration AccessFailureLog AccessLog",
    "cases": "ShadowPeriod Batch SchemeChoice Label",  # A label is searched for mentions.
    "catalogue": "Activation CaseModel ModelVersion ModelVersion_editors Verdict Withdrawal",
    "contenttypes": "ContentType",
    "imports": "SavedMapping",  # Its words are searched for mentions.
    "intake": "DeletedReferral ReferralLink RoutePrior SenderTally",
    "otp_static": "StaticDevice StaticToken",
    "otp_totp": "TOTPDevice",
    "panel": "AdoptedPlan AdoptedPlan_policies Budget Meeting Meeting_attendees PolicyVersion",
    "questionnaires": "Instrument InstrumentVersion",
    "retention": "Erasure",
    "site": "Submission",
    "workshop": "CheckRun Draft Revision",
}
EMPTIED_BY_ERASURE = {"imports.Import", "imports.ImportFile", "jobs.Job", "jobs.JobFile", "sessions.Session"}


def test_every_table_has_a_path_to_erasure_or_holds_nothing_personal():
    installed = {model._meta.label for model in apps.get_models(include_auto_created=True)}
    personal = {model._meta.label for model in personal_models()}
    impersonal = {f"{app}.{name}" for app, names in IMPERSONAL.items() for name in names.split()}
    assert installed - personal - impersonal - EMPTIED_BY_ERASURE == set()


def files_holding(text, own_postgresql):
    """Those of the database's files that hold the text: tables, indexes, catalogues and logs."""
    if own_postgresql:
        files = [path for path in own_postgresql.data.rglob("*") if path.is_file()]
    else:
        file = Path(connection.settings_dict["NAME"])
        files = file.parent.glob(f"{file.name}*")
    return [path for path in files if text.encode() in path.read_bytes().lower()]


def write_everything_out(own_postgresql):
    if own_postgresql:
        execute("ANALYZE; CHECKPOINT")


def test_after_erasure_the_text_is_nowhere(own_postgresql, unit, client_for, caplog, monkeypatch):
    for name in ("django", "casebayes.web"):
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)
    bystander = unit.open_case(name="Stays Onfile")
    person = {"name": f"Ann {MARKER}", "date_of_birth": days_ago(9000)}
    intake.receive(unit.analyst, summary=f"Loose {MARKER}", **person)
    first = unit.open_case(reference=f"{MARKER}-1", basis_fact=MARKER, **person)
    second = unit.open_case(subject=first.subject)
    report = {"key": MARKER, "case": first.reference, "date": days_ago(1), "signal": "venue_visit"}
    posted = bearer(unit.analyst).post("/api/reports", {"items": [report | {"value": 1, "note": MARKER}]})
    assert posted.json()["added"] == 1
    assert MARKER in bearer(unit.analyst).get("/api/cases", {"name": MARKER}).text
    job = Job.objects.create(
        user=unit.outsider, state="done", result={"message": MARKER}, ended_at=first.created_at
    )
    job.files.create(name=f"{MARKER}.csv", data=MARKER.encode() * 999)
    Job.objects.create(user=unit.analyst, arguments={"sheet": MARKER})
    upload = Import.objects.create(user=unit.outsider, choices={"sheet": MARKER}, findings={"rows": [MARKER]})
    ImportFile.objects.create(owner=upload, data=MARKER.encode())
    colleague = client_for(unit.analyst)
    session = colleague.session
    session["draft"] = MARKER
    session.save()
    made = fill(first, second, MARKER)
    # Rows that share pages with others' are moved about, which leaves stale copies behind.
    chance = random.Random(1)
    Note.objects.bulk_create(
        Note(case=case, author=unit.analyst, text=text * chance.randrange(1, 60))
        for case, text in chance.choices([(first, MARKER), (bystander, "kept ")], k=600)
    )
    kept = bystander.notes.count()
    catch_up(Case.objects.all())
    write_everything_out(own_postgresql)
    assert files_holding(MARKER, own_postgresql)

    assert erasure.erase(unit.supervisor, [first, second], GROUND)

    assert files_holding(MARKER, own_postgresql) == []
    if own_postgresql:  # It compresses long values, which hides them from a search of the bytes.
        for table in [*connection.introspection.table_names(), "pg_stats"]:
            assert (
                execute(f"SELECT t FROM {table} t WHERE t::text ~* %s", f"{MARKER}|{MARKER.encode().hex()}")
                == []
            )
    assert MARKER not in repr([each.get_decoded() for each in Session.objects.all()])
    assert MARKER not in repr(cache._cache) + caplog.text
    survivors = [row for model, row in made.items() if model._base_manager.filter(pk=row.pk).exists()]
    assert not {type(row) for row in survivors} & set(personal_models())
    assert (Case.objects.get(), bystander.notes.count()) == (bystander, kept)
    assert colleague.get("/api/cases").status_code == 200
    assert verify().fault is None
    assert entries_about(first.pk).latest("number").details == {"ground": "request"}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_a_plain_owner_clears_all_but_the_log_once_older_readers_have_gone(own_postgresql, unit, monkeypatch):
    own_postgresql.as_superuser("REVOKE pg_checkpoint FROM casebayes")
    monkeypatch.setattr(vacuum, "_SECONDS_OF_PATIENCE", 0.2)
    case = unit.open_case(name=MARKER)
    with closing(connection.copy()) as reader:
        reader.cursor().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert not erasure.erase(unit.supervisor, [case], GROUND)
    assert erasure.scrub()
    own_postgresql.as_superuser("CHECKPOINT")
    assert {path.parent.name for path in files_holding(MARKER, own_postgresql)} <= {"pg_wal"}


def erase_and_redact_all(unit, case):
    found = redaction.survey(unit.supervisor, case)
    erasure.erase(unit.supervisor, [case], GROUND, found, found.visible)


def test_names_are_redacted_from_dissents_from_a_whole_plan(unit):
    case = unit.open_case(name="Zoë O'Hara")
    for alias in ("The Fox", "李小龙"):
        case.subject.aliases.create(name=alias)
    plan = AdoptedPlan.objects.create(
        team=unit.team, author=unit.supervisor, adopted_on=days_ago(0), figures={}, size=0
    )
    plan.dissents.create(by="R. Lind", text="ZOE, the fox’s friend, is no foxglove. 我担心李小龙的计划")
    erase_and_redact_all(unit, case)
    assert plan.dissents.get().text == "[erased]’s friend, is no foxglove. 我担心[erased]的计划"


def test_a_former_name_is_redacted_but_not_the_everyday_words_in_a_name(unit):
    case = unit.open_case(name="Will Fictive")
    edit_case(unit.supervisor, case, case.edits, name="Not known")
    plan = AdoptedPlan.objects.create(
        team=unit.team, author=unit.supervisor, adopted_on=days_ago(0), figures={}, size=0
    )
    plan.dissents.create(by="R. Lind", text="It will not help Will Fictive.")
    erase_and_redact_all(unit, case)
    assert plan.dissents.get().text == "It will not help [erased]."


def test_erasure_needs_the_reference_typed(unit, case, client_for):
    client, url = client_for(unit.supervisor), f"/retention/{case.pk}/erase/"
    assert "to erase this case" in client.post(url, {"ground": "request", "confirmation": "yes"}).text
    assert Case.objects.exists()
    assert client.post(url, {"ground": "request", "confirmation": case.reference.lower()}).status_code == 302
    assert not Subject.objects.exists()


def test_another_team_s_case_on_the_person_is_neither_shown_nor_erased(unit, case, client_for):
    hidden = unit.open_case(subject=case.subject)
    Case.objects.filter(pk=hidden.pk).update(team=unit.other_team, owner=unit.outsider)
    client, url = client_for(unit.supervisor), f"/retention/{case.pk}/erase/"
    assert hidden.reference not in client.get(url).text
    client.post(url, {"ground": "order", "confirmation": case.reference, "others": [hidden.pk]})
    assert Case.objects.get(subject=case.subject) == hidden


def test_merged_cases_go_together(unit, case):
    absorbed = unit.open_case(name="Former Name")
    merge_cases(unit.supervisor, case, absorbed, "One person")
    erasure.erase(unit.supervisor, [absorbed], GROUND)
    assert not Subject.objects.exists()


def test_a_job_under_way_cannot_write_the_person_back(unit, case):
    run = Run(Job.objects.create(user=unit.analyst, state="running"))
    modelling = Job.objects.create(user=unit.modeller, state="running")
    erasure.erase(unit.supervisor, [case], GROUND)
    with pytest.raises(SupersededError):
        run.write("export.csv", b"the person")
    assert "Start it again" in Job.objects.get(pk=run.job.pk).error
    assert Job.objects.get(pk=modelling.pk).state == "running"


def test_a_rewrite_that_fails_is_tried_again(own_postgresql, unit, case, monkeypatch):
    def full():
        raise OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(erasure, "rewrite_files", full)
        assert not erasure.erase(unit.supervisor, [case], GROUND)
    assert not Erasure.objects.get().scrubbed
    assert erasure.scrub()
    assert Erasure.objects.get().scrubbed
