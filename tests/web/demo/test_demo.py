import json
import os
import subprocess
import sys
from datetime import timedelta
from urllib.request import ProxyHandler, Request, build_opener

from django.utils import timezone

from casebayes.validation.track_record import track_record
from casebayes.web.cases.attention import ACT_NOW, dealt_with, needing_attention, reasons_of
from casebayes.web.cases.models import Case, ReasonKind, Review
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.catalogue.versions import install_templates
from casebayes.web.core.accounts.models import Role
from casebayes.web.demo.populate import build
from casebayes.web.governance.retention.schedule import owed_reviews, raise_due_reviews
from casebayes.web.modelling.accuracy.track_record import events_of, looks_at
from casebayes.web.panel.services.advice import advice_on
from casebayes.web.panel.services.agenda import unfinished_actions
from casebayes.web.panel.services.minutes import minutes_of


def test_the_unit_has_a_past_and_its_stories_come_out_as_told(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
    install_templates()
    unit = build()
    assert unit.staff[unit.logins[0].username].check_password(unit.logins[0].password)
    cases = Case.objects.all()
    assert (cases.filter(risk=None).count(), len(set(cases.values_list("model")))) == (0, 4)
    assert 190 < cases.count() < 260

    escalation, rumour, alarm, returning = (cases.get(reference=f"STORY-{n}") for n in range(1, 5))
    seen = {look.case: look.risk for look in (c.looks.first() for c in (escalation, alarm))}
    assert escalation.risk > 1.5 * seen[escalation]
    assert alarm.risk < seen[alarm] / 3
    assert "possible_retelling" in rumour.flag_kinds
    assert returning.reviews.get().cause == Review.Cause.REPORT_ON_CLOSED

    for estimate in escalation.estimates.all():
        assert abs(assess_case(escalation, estimate.as_of).result.risk - estimate.risk) < 1e-12
    looks = looks_at(cases, 30)
    found = track_record(looks, events_of(cases, True), timezone.localdate(), 90, 30)
    assert min(found.with_outcome, found.selection.intervened, len(found.periods)) >= 1
    expected = looks["risk"].sum()
    assert expected / 3 < found.with_outcome < expected * 3
    raise_due_reviews()
    assert [review.case.reference for review in owed_reviews(unit.staff["supervisor"])] == ["SUPER-5"]
    check_that_people_come_before_figures(unit)


def check_that_people_come_before_figures(unit):
    cases, supervisor, today = Case.objects.all(), unit.staff["supervisor"], timezone.localdate()
    urgent, held = cases.get(reference="SUPER-1"), cases.get(reference="STORY-6")
    red = needing_attention(supervisor, cases, ACT_NOW)
    assert {case.reference for case in red} == {"SUPER-1", "STORY-1", "STORY-4"}

    surgery = urgent.key_dates.get().date
    assert surgery.strftime("%A") == "Friday"
    assert advice_on(supervisor, urgent).advice.look_again.by <= min(surgery, today + timedelta(3))

    assert [row.signal for row in held.documents.get().standing_reports] == ["order_breached"]
    assert held.estimate.release_date == today + timedelta(4)
    assert held.risk_at_large > held.risk > 0.8 * held.risk_at_large
    pressing = [each.kind for each in reasons_of(supervisor, held) if each.is_pressing]
    assert pressing == [ReasonKind.KEY_DATE, ReasonKind.SAFETY_PLAN]
    assert [each.kind for each in dealt_with(supervisor, held)] == [ReasonKind.RED_FLAG]

    minutes = minutes_of(supervisor, held.team.meetings.get())
    assert (len(minutes.cases), len(minutes.plans[0].dissents)) == (2, 1)
    assert [action.case for action in unfinished_actions(supervisor, held.team)] == [held]


def test_the_command_leaves_real_data_alone_and_clears_up(tmp_path):
    real, scratch, tokens = tmp_path / "real", tmp_path / "scratch", tmp_path / "tokens.json"
    scratch.mkdir()
    # Reading this address at all would stop the command, and it names no server.
    variables = {"CASEBAYES_HOME": str(real), "CASEBAYES_DATABASE_URL": "unusable", "TMPDIR": str(scratch)}
    command = [sys.executable, "-c", "from casebayes.cli import main; main()", "demo", "--port", "0"]
    command += ["--no-browser", "--tokens", tokens]
    get = build_opener(ProxyHandler({})).open
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout if line.startswith("Open ")).split()[1]
            assert "is fictional" in get(address).read().decode()
            issued = json.loads(tokens.read_text())
            assert list(issued) == Role.values
            headers = {"Authorization": f"Bearer {issued['analyst']}"}
            assert json.load(get(Request(f"{address}api/cases", headers=headers)))["items"]
            assert get(Request(f"{address}api/search?q=van", headers=headers)).status == 200
        finally:
            server.terminate()
    assert (server.returncode, real.exists(), list(scratch.iterdir())) == (0, False, [])
