"""What must still hold when access changes, cases are merged or a form is sent twice."""

import polars as pl
import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.services.details import details_of
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.caseload import views as caseload
from casebayes.web.casework.people import key_dates, parties
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.casework.supervision.handover import hand_over
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import Team
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.jobs.models import Job, JobFile
from casebayes.web.governance.administration.services import save_team
from casebayes.web.governance.retention import schedule
from casebayes.web.governance.retention.erasure import Ground, delete_cases
from casebayes.web.intake.referrals import services as intake
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.triage import open_from
from casebayes.web.modelling.accuracy import tasks as audits
from casebayes.web.panel.services.advice import advice_on, decide
from tests.web.factories import days_ago, make_user
from tests.web.panel.helpers import give_policy


def edit(user, case, **changes):
    case.refresh_from_db()
    return edit_case(user, case, case.edits, **changes)


def test_a_waiting_export_is_refused_once_a_case_in_it_is_hidden(
    unit, case, client_for, run_jobs, monkeypatch
):
    monkeypatch.setattr(caseload, "EXPORTED_WHILE_WAITING", 0)
    client = client_for(make_user("analyst", unit.team))
    client.post(reverse("caseload:export"))
    run_jobs()
    file = JobFile.objects.get()
    url = reverse("jobs:download", args=[file.job_id, file.pk])
    assert case.subject.name in client.get(url).getvalue().decode()
    assert Entry.objects.get(action="job.download").case_ids == [case.pk]
    edit(unit.supervisor, case, restricted=True)
    page = client.get(url, follow=True).text
    assert "may no longer see" in page
    assert case.subject.name not in page


def test_a_merged_case_is_hidden_with_the_one_that_took_it_in(unit, case):
    absorbed, colleague = unit.open_case(), make_user("analyst", unit.team)
    merge_cases(unit.supervisor, case, absorbed, "One person.")
    with pytest.raises(InputError, match="merged"):
        edit(unit.supervisor, absorbed, restricted=True)
    edit(unit.supervisor, case, restricted=True)
    assert not visible_cases(colleague).exists()
    hand_over(unit.supervisor, case, colleague, "Yours now.")
    assert not visible_cases(unit.analyst).exists()
    unit.supervisor.teams.add(unit.other_team)
    edit(unit.supervisor, case, team=unit.other_team, owner=unit.outsider)
    assert set(visible_cases(unit.outsider)) == {case, absorbed}


def test_merging_into_a_new_case_does_not_put_off_retention(unit, case):
    merge_cases(unit.supervisor, case, unit.open_case(opened_on=days_ago(2000)), "One person.")
    schedule.raise_due_reviews()
    assert [review.case for review in schedule.owed_reviews(unit.supervisor)] == [case]


def test_a_review_date_set_from_advice_is_not_shown_on_earlier_days(unit, case):
    give_policy(unit)
    decide(unit.analyst, advice_on(unit.analyst, case), "support", "Agreed.", set_review=True)
    case.refresh_from_db()
    assert details_of(case)["review_on"]
    assert not details_of(case, days_ago(1))["review_on"]


def test_an_audit_emptied_by_an_erasure_says_so(unit, case, client_for):
    job = Job.objects.create(user=unit.auditor, kind="audit.file", state="done")
    job.files.create(name=audits.PAGE, data=b"Findings")
    Job.objects.update(ended_at=job.created_at)
    delete_cases(unit.supervisor, [case], Ground.REQUEST)
    page = client_for(unit.auditor).get(reverse("accuracy:report", args=[job.pk]), follow=True)
    assert "removed when a case was erased" in page.text


def test_a_referral_sent_twice_is_queued_once(unit, client_for):
    client, url = client_for(unit.analyst), reverse("intake:new")
    form = {"name": "Ada Fictive", "summary": "A threat.", "received_on": days_ago(0), "team": unit.team.pk}
    for token in ("first", "first", "second"):
        client.post(url, form | {"csrfmiddlewaretoken": token})
    assert Referral.objects.count() == 2


def test_a_person_or_date_sent_twice_is_listed_once(unit, case):
    for _ in range(2):
        parties.add_party(unit.analyst, case, "person", "Pat")
        key_dates.add_key_date(unit.analyst, case, "event", days_ago(-1), "Fair")
    assert (case.parties.count(), case.key_dates.count()) == (1, 1)


def test_opening_a_case_that_the_opener_may_not_see(unit, client_for):
    colleague = make_user("analyst", unit.team)
    new = unit.new_case(restricted=True)
    form = {name: getattr(value, "pk", value) for name, value in vars(new).items() if value}
    assert client_for(colleague).post(reverse("caseload:open"), form).url == reverse("home")
    rows = pl.DataFrame({"case": ["X-1"], "date": [days_ago(1)], "signal": ["venue_visit"], "value": ["yes"]})
    intake.hold_reports(colleague, intake.split_unmatched(colleague, rows)[1])
    with pytest.raises(InputError, match="hidden from you"):
        open_from(colleague, Referral.objects.get(), unit.new_case(restricted=True))


def test_letter_case_is_ignored_in_any_alphabet(unit, client_for):
    case = unit.open_case(area="Αθήνα (north)")
    assert case.reference in client_for(unit.analyst).get(reverse("caseload:list"), {"area": "αθήνα ("}).text
    save_team(unit.administrator, Team(name="Équipe"))
    with pytest.raises(InputError, match="already"):
        save_team(unit.administrator, Team(name="équipe"))
