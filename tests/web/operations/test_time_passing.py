"""What the real server does by itself as time passes, with a clock that the test sets."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from casebayes.web.api.tokens import issue
from casebayes.web.cases.models import Case
from casebayes.web.cases.services import estimates
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.models import Job, JobFile
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.models import DECLINED_KEPT, Referral, ReferralFile
from casebayes.web.intake.referrals.submission import submit
from tests.web.factories import days_ago
from tests.web.operations.servers import wait_until

ZONE = "Asia/Tokyo"  # Its midnight is mid-afternoon in UTC.
MINUTE = timedelta(minutes=1)
SET_CLOCK = """
import datetime, os, pathlib; from django.utils import timezone
from casebayes.web.core.jobs.worker import Worker
clock = pathlib.Path(os.environ["CLOCK"])
timezone.now = lambda: datetime.datetime.fromisoformat(clock.read_text()).astimezone(datetime.UTC)
repeat = Worker._repeat; Worker._repeat = lambda self, work, seconds: repeat(self, work, min(seconds, 1))"""


def test_at_the_unit_s_midnight_figures_move_on_and_what_is_due_expires(serve, unit, case, tmp_path):
    def set_clock(now):
        (draft := tmp_path / "draft").write_text(now.isoformat())
        draft.replace(tmp_path / "clock")

    def post_visit():
        row = {"case": case.reference, "date": day, "signal": "venue_visit", "value": "yes", "key": "a"}
        return server.ask(token, "/api/reports", {"items": [row]})[0]

    def left():
        return Job.objects.count(), Referral.objects.filter(status="declined").count()

    day, token = days_ago(10), issue(unit.analyst, "Feed")
    midnight = datetime.combine(day, time(), ZoneInfo(ZONE))
    link = make_link(unit.supervisor, unit.team, "Ward staff", "Ring 999.")
    this_case = Case.objects.filter(pk=case.pk)
    # Of each kind, one is due already, one falls due at midnight, and one a little later.
    for due in (midnight - 5 * MINUTE, midnight, midnight + 5 * MINUTE):
        job = Job.objects.create(user=unit.analyst, state="done", ended_at=due - timedelta(days=1))
        job.files.create(name="cases.csv", data=b"Names")
        item = submit(link, "192.0.2.1", str(due), [("a.txt", b"A letter.")], summary="A threat.").referral
        triage.decline(unit.analyst, item, "Not ours.")
        Referral.objects.filter(pk=item.pk).update(decided_at=due - DECLINED_KEPT)
    with writing():
        estimates.invalidate(this_case)

    set_clock(midnight - MINUTE)
    server = serve(SET_CLOCK, TZ=ZONE, CLOCK=str(tmp_path / "clock"))
    assert post_visit() == 422
    wait_until(this_case.filter(estimated_on=day - timedelta(days=1)).exists)
    wait_until(lambda: left() == (2, 2))

    set_clock(midnight + MINUTE)
    wait_until(this_case.filter(estimated_on=day).exists)
    wait_until(lambda: left() == (1, 1))
    assert (JobFile.objects.count(), ReferralFile.objects.count()) == (1, 1)
    assert post_visit() == 200
    assert server.ask(token, f"/api/cases/{case.pk}")[1]["estimate"]["as_of"] == str(day)
    assert (Entry.objects.filter(action="referral.expire").count(), verify().fault) == (2, None)
