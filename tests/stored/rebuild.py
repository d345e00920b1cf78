"""``python -m tests.stored.rebuild FOLDER`` loads a frozen installation into an empty database as its own
release had it, upgrades it as ``casebayes serve`` would, and checks that it is whole.
"""

import hashlib
import inspect
import json
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import casebayes
from casebayes.decision.policy import parse_policy
from casebayes.model.instrument import parse_instrument
from casebayes.web import startup

CASE_PAGES = (
    *("casework:case", "casework:timeline", "casework:plan", "casework:details", "panel:advice"),
    *("people:page", "attachments:list", "questionnaires:list", "briefs:list"),
)


def file_figures(folder):
    """What the three files give by themselves."""
    model = casebayes.load_model(folder / "model.toml")
    policy = parse_policy((folder / "policy.toml").read_text("utf-8"), model)
    instrument = parse_instrument((folder / "instrument.toml").read_text("utf-8"))
    rows = {"case": "A", "date": ["2026-01-05", "2026-02-02"], "signal": ["venue_visit", "calls"]}
    assessment = casebayes.assess(pl.DataFrame(rows | {"value": ["yes", "7"]}), model, as_of="2026-03-01")
    return {
        "model: risk": assessment["A"].risk,
        **{f"policy: cost of {name}": option.cost for name, option in policy.options.items()},
        **{f"instrument: {name}": " ".join(instrument.scale_of(name).levels) for name in instrument.items},
    }


def stored_figures():
    """What the app makes of its rows: as stored, and worked out again."""
    from casebayes.web.cases.models import Case
    from casebayes.web.cases.services.assessment import assess_case
    from casebayes.web.core.access import AUDITORS
    from casebayes.web.core.auditlog.chain import verify
    from casebayes.web.panel.models import AdoptedPlan
    from casebayes.web.panel.services.archive import restore

    auditor, figures = AUDITORS.users().earliest("pk"), {}
    for case in Case.objects.order_by("pk"):
        result = assess_case(case).result
        figures[f"{case}: name"], figures[f"{case}: reports"] = case.subject.name, case.reports.count()
        figures[f"{case}: stored risk"], figures[f"{case}: risk"] = case.estimate.risk, result.risk
        figures |= {f"{case}: {state}": share for state, share in result.states.items()}
    for plan in AdoptedPlan.objects.order_by("pk"):
        figures[f"plan {plan.pk}: loss"] = restore(auditor, plan).plan.expected_loss
    return figures | {"log: last digest": verify().digest}


def load(folder, migrations):
    """Returns how many rows each table was given."""
    from django.core.management.color import no_style
    from django.db import connection, transaction
    from django.db.migrations.executor import MigrationExecutor

    apps, tables = MigrationExecutor(connection).migrate(list(map(tuple, migrations))).apps, defaultdict(list)
    for line in (folder / "rows.jsonl").read_text("utf-8").splitlines():
        label, row = json.loads(line)
        model = apps.get_model(label)
        tables[model].append(model(**{k: model._meta.get_field(k).to_python(v) for k, v in row.items()}))
    with transaction.atomic(), connection.cursor() as cursor:
        for model, rows in tables.items():
            model._base_manager.bulk_create(rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
            cursor.execute(statement)
    return {model._meta.label_lower: len(rows) for model, rows in tables.items()}


def check(folder, expected, counts):
    from django.apps import apps
    from django.test import Client
    from django.urls import reverse

    from casebayes.web.cases.models import Case
    from casebayes.web.casework.attachments.models import Attachment
    from casebayes.web.casework.attachments.tasks import read_attachments
    from casebayes.web.casework.search.query import search
    from casebayes.web.core.accounts.models import User
    from casebayes.web.core.auditlog.chain import verify
    from tests.stored.write import client_for
    from tests.web.factories import PASSWORD

    startup.upgrade()
    assert [
        label for label, count in counts.items() if apps.get_model(label)._base_manager.count() < count
    ] == []
    # Upgrading may add to the log, so the old digest is looked for in the chain.
    digest = {"log: last digest": expected["figures"]["log: last digest"]}
    found = stored_figures() | file_figures(folder) | digest
    for name, was in expected["figures"].items():
        assert found[name] == (pytest.approx(was, rel=1e-9) if isinstance(was, float) else was), name
    for attachment in Attachment.objects.all():
        assert hashlib.sha256(attachment.content.data).hexdigest() == attachment.sha256
    read_attachments()
    assert not Attachment.objects.exclude(extracted__outcome__gt="").exists()
    auditor = User.objects.get(username=expected["auditor"])
    assert auditor.check_password(PASSWORD)
    assert search(auditor, expected["word"]).hits
    client, case = client_for(auditor), Case.objects.earliest("pk")
    for name in CASE_PAGES:
        assert client.get(reverse(name, args=[case.pk])).status_code == 200, name
    feed = Client(headers={"Host": "localhost", "Authorization": f"Bearer {expected['token']}"})
    row = {"key": "after", "case": case.reference, "date": expected["written_at"][:10], "signal": "calls"}
    answer = feed.post(reverse("api:post-reports"), {"items": [row | {"value": 3}]}, "application/json")
    assert answer.json()["added"] == 1
    assert verify(*digest.values()).fault is None
    check_jobs()


def check_jobs():
    from casebayes.web.core.jobs.models import Job
    from casebayes.web.core.jobs.queue import TASKS
    from casebayes.web.core.jobs.worker import Worker

    Worker()  # It finds the tasks.
    for job in Job.objects.exclude(kind=""):
        assert job.kind in TASKS
        if job.state == "waiting" and job.arguments:
            inspect.signature(TASKS[job.kind]).bind(None, **job.arguments)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    startup.connect()
    from django.utils import timezone

    timezone.now = lambda: datetime.fromisoformat(expected["written_at"])  # Figures move with the date.
    check(folder, expected, load(folder, expected["migrations"]))
