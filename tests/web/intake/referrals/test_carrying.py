from datetime import date

import polars as pl
import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.services.details import details_of
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.matching import find_matches
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.services import hold_reports, receive, split_unmatched
from tests.web.factories import bearer, days_ago, make_user

BORN = date(1990, 3, 4)


def refer(unit, **fields):
    usual = {"name": "Shaun Murphy", "aliases": ["Spud", "SEAN MURPHY"], "date_of_birth": BORN}
    return receive(unit.analyst, summary="Waited outside.", **usual | fields)


def held_report(unit, sender, reference):
    rows = pl.DataFrame({"case": [reference], "date": [days_ago(2)], "signal": "venue_visit", "value": "yes"})
    return Referral.objects.get(pk=hold_reports(sender, split_unmatched(sender, rows)[1]).referrals[0])


def test_attaching_carries_names_and_birth_and_links_back_and_undoing_leaves_no_trace(unit, client_for):
    case, item, client = unit.open_case(name="Sean Murphy"), refer(unit), client_for(unit.analyst)
    before = details_of(case)
    triage.attach(unit.analyst, item, case)
    ((found, _),) = find_matches(unit.analyst, ["Spud"], None).cases
    assert (details_of(found)["aliases"], found.subject.date_of_birth) == ("Shaun Murphy; Spud", BORN)
    assert f'"{item.get_absolute_url()}"' in client.get(reverse("casework:timeline", args=[case.pk])).text

    assert client.post(reverse("intake:undo", args=[item.pk]), {"reason": "A namesake."}).status_code == 302
    item.refresh_from_db()
    case.refresh_from_db()
    assert (item.status, item.case, details_of(case)) == ("waiting", None, before)
    assert (case.notes.count(), case.edit_history.count()) == (0, 0)


def test_a_date_of_birth_on_file_is_kept_and_the_other_is_noted(unit):
    case = unit.open_case(date_of_birth=date(1971, 1, 1))
    triage.attach(unit.analyst, refer(unit), case)
    case.refresh_from_db()
    assert case.subject.date_of_birth.year == 1971
    assert "1990" in case.notes.get().text


def test_a_new_case_about_a_known_person_gains_the_names(unit, case):
    triage.open_from(unit.analyst, refer(unit), unit.new_case(subject=case.subject))
    assert case.subject.aliases.count() == 3


def test_what_two_referrals_both_say_stays_until_both_are_undone(unit, case):
    first, second = refer(unit), refer(unit, aliases=[])
    for item in first, second:
        triage.attach(unit.analyst, item, case)
    for item, left in (first, ("Shaun Murphy", True)), (second, ("", False)):
        triage.undo(unit.analyst, item, "Wrong.")
        case.refresh_from_db()
        assert (details_of(case)["aliases"], bool(case.subject.date_of_birth)) == left


def test_undoing_restores_the_figure_and_attaching_again_counts_the_reports_again(unit, case):
    item, risks = held_report(unit, unit.analyst, "UNKNOWN-1"), []
    for act in None, "attach", "undo", "attach":
        if act:
            getattr(triage, act)(unit.analyst, item, case if act == "attach" else "Wrong case.")
        case.refresh_from_db()
        risks.append(case.risk)
    assert risks[0] != risks[1]
    assert risks[2:] == pytest.approx(risks[:2])


def test_reports_for_a_restricted_case_go_back_to_its_holders_alone(unit):
    case, colleague = unit.open_case(restricted=True), make_user("analyst", unit.team)
    item = held_report(unit, colleague, case.reference)
    triage.attach(unit.analyst, item, case)
    triage.undo(unit.analyst, item, "Too soon.")
    assert (visible_referrals(colleague).count(), visible_referrals(unit.analyst).count()) == (0, 1)


def test_a_decline_is_undone_once_and_an_opening_never(unit):
    item = refer(unit)
    triage.decline(unit.analyst, item, "Not ours.")
    url, body = f"/api/referrals/{item.pk}/undo", {"reason": "It is ours."}
    assert bearer(unit.outsider).post(url, body).status_code == 404
    assert bearer(unit.analyst).post(url, body).json()["status"] == "waiting"
    assert bearer(unit.analyst).post(url, body).status_code == 422
    triage.open_from(unit.analyst, item, unit.new_case())
    with pytest.raises(InputError):
        triage.undo(unit.analyst, item, "Wrong.")
