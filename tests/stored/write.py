"""Freeze a small installation: ``python -m tests.stored.write NAME`` writes the new folder NAME beside this.

Run it for a release that changes a table or a file format. A folder is never edited once it is committed.
"""

import base64
import json
import os
import sys
import tempfile
from datetime import date
from pathlib import Path
from uuid import UUID

from casebayes.web import startup

TEXT = "Zoë’s words, Ω 李"


def client_for(user):
    from django.test import Client

    client = Client(headers={"Host": "localhost"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def work_a_week():
    """Put a row in every table, through the pages and services. Returns what to expect of them later."""
    import polars as pl

    from casebayes.web.api.tokens import issue
    from casebayes.web.cases.services.batches import import_rows
    from casebayes.web.cases.services.estimates import refresh
    from casebayes.web.cases.services.lifecycle import edit_case
    from casebayes.web.cases.services.reports import withdraw_report
    from casebayes.web.cases.services.validation import check_rows
    from casebayes.web.casework.people.merge import merge_cases
    from casebayes.web.casework.questionnaires.models import Rating
    from casebayes.web.casework.search.indexing import catch_up
    from casebayes.web.casework.search.referrals import catch_up_referrals
    from casebayes.web.casework.supervision.partners import mark_told
    from casebayes.web.catalogue.approval import give_verdict
    from casebayes.web.catalogue.versions import add_version, live_version
    from casebayes.web.governance.retention.erasure import Ground, erase
    from casebayes.web.intake.imports.services import send
    from casebayes.web.intake.referrals import services as intake
    from casebayes.web.intake.referrals.models import Referral
    from casebayes.web.modelling.workshop.cards import run_checks
    from casebayes.web.panel.services import adoption, budgets, rulings
    from tests.web.factories import WORKED_MODEL, Unit, days_ago
    from tests.web.panel.helpers import adopt_plan, open_team
    from tests.web.strain.walking import fill_in_every_form, own_forms, page_addresses

    unit = Unit()
    analyst, supervisor, case = unit.analyst, unit.supervisor, unit.case
    erase(supervisor, [unit.open_case(name="Erin Erased")], Ground.REQUEST)
    team = open_team(unit)
    edit_case(supervisor, case, case.edits, aliases=["Zed"], readers=[unit.outsider])
    told = unit.add_report(case, handling="P", grade="1A", origin="Gate log", note=TEXT)
    unit.add_report(case, "motivation", "m2=0.5 m3=0.5", days_ago(20))
    rows = {"date": [days_ago(9), days_ago(2)], "signal": ["calls", "hours_away"], "value": ["7", "11.5"]}
    import_rows(analyst, check_rows(analyst, pl.DataFrame(rows | {"case": case.reference})))
    unmatched = intake.split_unmatched(analyst, pl.DataFrame(rows | {"case": "UNKNOWN-1"}))[1]
    intake.hold_reports(analyst, unmatched)
    unit.add_report(twin := unit.open_case(), "vehicle_hired")
    merge_cases(supervisor, team["Damson"], twin, TEXT)
    unit.close_case(team["Cedar"], on=days_ago(1))
    rulings.add_ruling(supervisor, team["Birch"], "support", TEXT)
    budgets.set_budgets(supervisor, unit.team, {"analyst_hours": 45}, {})
    adopt_plan(unit, [adoption.DissentingView("A. Member", TEXT, "ASH-1")])
    give_verdict(supervisor, add_version(unit.modeller, "worked", WORKED_MODEL), TEXT, approved=True)
    run_checks(live_version(unit.model), None, None, lambda *_: None)
    protect_someone(unit)
    keep_house(unit)

    addresses = page_addresses(unit)
    fill_in_every_form(addresses, unit, client_for, TEXT)
    client_for(supervisor).get(addresses["casework:case"])
    client, url = client_for(analyst), addresses["casework:add-note"]
    client.post(url, own_forms(url, client.get(url))[0].filled(TEXT) | {"csrfmiddlewaretoken": "a page's"})
    Rating.objects.first().reports.add(told)
    withdraw_report(analyst, told, TEXT)
    mark_told(analyst, told.disclosures.get(), [told.pk])
    send(analyst, "reports", b"case,date,signal,value\n")
    refresh(type(case).objects.all())
    catch_up(type(case).objects.all())
    catch_up_referrals(Referral.objects.all())
    return {"token": issue(supervisor, "A feed"), "word": "Zoë", "auditor": unit.auditor.username}


def protect_someone(unit):
    """A case under a model of format 2, with events, custody and a person at risk."""
    from casebayes.web.cases.models import Label
    from casebayes.web.cases.services.labels import add_label
    from casebayes.web.casework.documents.uploads import hold_upload
    from casebayes.web.casework.people.parties import add_party
    from casebayes.web.casework.people.safety_plans import write_safety_plan
    from tests.web.factories import days_ago, template_model

    case = unit.open_case(model=template_model("stalking"))
    case.tags.add(add_label(unit.supervisor, Label.Kind.TAG, "Hospital"))
    unit.add_report(case, "unwanted_contact", "yes", days_ago(30))
    unit.add_report(case, "order_breached", "yes", days_ago(20))
    unit.add_report(case, "circumstance:custody", "start", days_ago(10))
    party = add_party(unit.analyst, case, "person", "Pat")
    write_safety_plan(unit.analyst, party, owner=unit.analyst, measures=TEXT, warned="not_yet")
    hold_upload(unit.analyst, case, "letter.txt", TEXT.encode())


def keep_house(unit):
    """What an administrator, the model's keepers and the chores leave behind."""
    from datetime import timedelta

    from django.test import override_settings
    from django.utils import timezone

    from casebayes.web.cases.grades import Scheme, set_unit_scheme
    from casebayes.web.cases.shadow import set_shadow_mode
    from casebayes.web.casework.alerts.outbox import queue_test
    from casebayes.web.catalogue.approval import give_verdict, withdraw
    from casebayes.web.catalogue.versions import add_version
    from casebayes.web.intake.referrals import services, tasks, triage
    from casebayes.web.intake.referrals.models import Referral
    from tests.web.factories import WORKED_MODEL

    set_unit_scheme(unit.administrator, Scheme.ADMIRALTY)
    set_shadow_mode(unit.administrator, True)
    set_shadow_mode(unit.administrator, False)
    unit.administrator.email = "administrator@example.org"
    with override_settings(EMAIL_HOST="localhost"):
        queue_test(unit.administrator)
    version = add_version(unit.modeller, "worked", WORKED_MODEL + "# Another.\n")
    give_verdict(unit.supervisor, version, TEXT, approved=True)
    withdraw(unit.supervisor, version, TEXT)
    referral = services.receive(unit.analyst, name="Dee Declined", summary=TEXT)
    triage.decline(unit.analyst, referral, TEXT)
    Referral.objects.filter(pk=referral.pk).update(decided_at=timezone.now() - timedelta(days=100))
    tasks.delete_declined_items()


def plain(value):
    if isinstance(value, UUID):
        return str(value)
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


def write(folder):
    from django.apps import apps
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader
    from django.utils import timezone

    from casebayes.model.instrument import example_text
    from tests.stored.rebuild import file_figures, stored_figures
    from tests.web.factories import WORKED_MODEL
    from tests.web.panel.helpers import POLICY

    expected = work_a_week()
    own = {app.label: app for app in apps.get_app_configs() if app.name.startswith("casebayes.")}
    tables = {
        model._meta.label_lower: list(model._base_manager.order_by("pk").values())
        for app in own.values()
        for model in app.get_models(include_auto_created=True)
    }
    if empty := [label for label, rows in tables.items() if not rows]:
        sys.exit(f"These tables have no row: {', '.join(empty)}")
    folder.mkdir()
    for name, text in {"model": WORKED_MODEL, "policy": POLICY, "instrument": example_text()}.items():
        (folder / f"{name}.toml").write_text(text, "utf-8")
    lines = (
        json.dumps([label, row], default=plain, ensure_ascii=False) + "\n"
        for label, rows in tables.items()
        for row in rows
    )
    (folder / "rows.jsonl").write_text("".join(lines), "utf-8")
    expected |= {
        "written_at": timezone.now().isoformat(),
        "migrations": [node for node in MigrationLoader(connection).graph.leaf_nodes() if node[0] in own],
        "figures": stored_figures() | file_figures(folder),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("CASEBAYES_DATABASE_URL", None)
        os.environ.update(CASEBAYES_HOME=home, TZ="UTC")
        startup.connect()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        write(Path(__file__).parent / sys.argv[1])
