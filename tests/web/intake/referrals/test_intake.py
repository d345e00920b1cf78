from datetime import date

import polars as pl
import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.model.editing import edit_text
from casebayes.reporting.cautions import provenance_text
from casebayes.web.cases.models import Case, Estimate, Report, Review
from casebayes.web.cases.services.lifecycle import close_case
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from casebayes.web.intake.referrals import priors, triage
from casebayes.web.intake.referrals.access import visible_referrals, with_repeats
from casebayes.web.intake.referrals.erasure import loose_items
from casebayes.web.intake.referrals.matching import find_matches
from casebayes.web.intake.referrals.models import HeldReport, Referral, RoutePrior
from casebayes.web.intake.referrals.services import hold_reports, receive, split_unmatched
from casebayes.web.intake.referrals.tasks import delete_declined_items
from tests.web.factories import WORKED_MODEL, days_ago, make_user

BORN = date(1990, 3, 4)


def refer(user, name="Zoe Exampleton", **fields):
    return receive(user, name=name, summary="Shouted a threat.", **fields)


def hold(user, *rows):
    frame = pl.DataFrame(list(rows), ["case", "signal", "value", "key"], orient="row")
    return hold_reports(user, split_unmatched(user, frame.with_columns(date=days_ago(2)))[1])


def test_nothing_in_the_queue_is_scored_or_seen_by_other_teams(unit, client_for):
    referral = refer(unit.analyst)
    hold(unit.analyst, ("X-1", "venue_visit", "yes", None))
    assert not any(table.objects.exists() for table in (Case, Estimate, Report))
    assert visible_referrals(unit.supervisor).count() == 2
    assert not visible_referrals(unit.outsider).exists()
    assert client_for(unit.outsider).get(referral.get_absolute_url()).status_code == 404


def test_bad_referrals_name_each_field(unit):
    with pytest.raises(InputError) as raised:
        receive(unit.analyst, name=" ", summary="a\0", date_of_birth=days_ago(-1), aliases=["x" * 201])
    assert {f.where for f in raised.value.faults} == {"name", "summary", "date_of_birth", "aliases"}


def test_a_key_is_taken_once(unit):
    assert refer(unit.analyst, key="a") == refer(unit.analyst, key="a")
    assert hold(unit.analyst, ("X-1", "calls", "1", "k")).rows == 1
    again = hold(unit.analyst, ("x-1", "calls", "1", "k"), ("x-1", "calls", "2", "l"))
    assert (again.rows, again.repeats, Referral.objects.count()) == (1, 1, 2)


def test_a_repeat_is_marked_only_for_those_who_see_the_first(unit):
    refer(unit.outsider)
    first, second, other = (
        refer(unit.analyst),
        refer(unit.analyst, "EXAMPLETON, Zoë"),
        refer(unit.analyst, "Al Ott"),
    )
    marks = dict(with_repeats(unit.analyst, visible_referrals(unit.analyst)).values_list("pk", "is_repeat"))
    assert marks == {first.pk: False, second.pk: True, other.pk: False}


def test_matches_take_in_aliases_and_closed_cases_but_nothing_hidden(unit):
    closed = unit.open_case(name="Ada Other", aliases=["Zoe Exampelton"])
    close_case(unit.supervisor, closed, "Settled.", proposed_by=unit.analyst)
    hidden = unit.open_case(owner=unit.supervisor, restricted=True)
    triage.attach(unit.supervisor, refer(unit.supervisor), hidden)
    earlier = refer(unit.analyst)
    matches = find_matches(unit.analyst, ["Zoë Exampleton"], None)
    assert [case for case, _ in matches.cases] == [closed]
    assert [referral for referral, _ in matches.referrals] == [earlier]


def test_attaching_moves_what_the_model_reads_and_notes_the_rest(unit, case):
    before = case.risk
    hold(unit.analyst, ("X-1", "Venue visit", "Y", None), ("X-1", "seen loitering", "yes", None))
    assert triage.attach(unit.analyst, Referral.objects.get(), case) == 1
    assert list(case.reports.exclude(signal="opened").values_list("signal", "value")) == [
        ("venue_visit", "yes")
    ]
    assert "seen loitering" in case.notes.get().text
    assert Case.objects.get().risk > before


def test_a_referral_on_a_closed_case_raises_a_review(unit, case):
    close_case(unit.supervisor, case, "Settled.", proposed_by=unit.analyst)
    triage.attach(unit.analyst, refer(unit.analyst), case)
    assert case.reviews.get().cause == Review.Cause.REPORT_ON_CLOSED


def test_an_item_is_decided_once(unit, client_for):
    referral = refer(unit.analyst)
    client, url = client_for(unit.analyst), referral.get_absolute_url()
    assert client.post(url, {"reason": " "}).context["decline_form"].errors
    assert "no case with that reference" in client.post(url, {"reference": "nope"}).text
    triage.decline(unit.supervisor, referral, "No conduct.")
    with pytest.raises(InputError, match="already dealt with"):
        triage.open_from(unit.analyst, referral, unit.new_case())
    assert not Case.objects.exists()
    assert "My own words" in client.post(url, {"reason": "My own words"}).text


def test_declined_items_alone_are_deleted_after_90_days(unit, travel):
    kept = refer(unit.analyst)
    triage.decline(unit.analyst, refer(unit.analyst), "No conduct.")
    travel(89)
    delete_declined_items()
    assert Referral.objects.count() == 2
    travel(91)
    delete_declined_items()
    assert list(Referral.objects.all()) == [kept]


def test_erasing_a_person_takes_their_referrals_but_not_a_namesakes(unit):
    hold(unit.analyst, ("N-1", "calls", "1", None))
    case = unit.open_case(reference="n-1", date_of_birth=BORN, aliases=["Zed Ex"])
    triage.attach(unit.analyst, refer(unit.analyst, "Unknown woman"), case)
    triage.decline(unit.analyst, refer(unit.analyst, "zed ex"), "No conduct.")
    refer(unit.outsider, "Exampleton, Zoe", date_of_birth=BORN)
    doubtful = {
        refer(unit.analyst),
        refer(unit.analyst, date_of_birth=date(1960, 1, 1)),
        refer(unit.analyst, "Zac Exampleton", date_of_birth=BORN),
    }
    assert set(loose_items(case.subject)[1]) == doubtful
    case.subject.delete()
    assert set(Referral.objects.all()) == doubtful
    assert not HeldReport.objects.exists()


def test_a_routes_prior_becomes_a_row_at_opening(unit, client_for):
    earlier = unit.open_case(route="Court", opened_on=days_ago(0), recorded=days_ago(0))
    client, url = client_for(unit.supervisor), reverse("intake:set-prior", args=[unit.model.pk])
    form = {"route": "Court", "reason": "Audit", "state:disengaged": 20, "state:motivated": 50}
    assert "add up to 90" in client.post(url, form | {"state:preparing": 20}).text
    client.post(url, form | {"state:preparing": 30})
    case = unit.open_case(route="court", opened_on=days_ago(0), recorded=days_ago(0))
    assert dict(case.estimate.states)["preparing"] == pytest.approx(0.3)
    assert case.risk == pytest.approx(priors.starting_risk(unit.model, RoutePrior.objects.get().shares))
    assert list(Report.objects.filter(signal="adjust:prior").values_list("case", flat=True)) == [case.pk]
    assert earlier.risk < case.risk


def test_a_prior_that_no_longer_fits_stops_the_opening(unit, client_for):
    priors.set_prior(unit.supervisor, "Court", unit.model, "motivated", "Audit")
    RoutePrior.objects.update(shares="renamed=1")
    with pytest.raises(InputError, match="no longer fits"):
        unit.open_case(route="Court")
    assert not Case.objects.exists()
    assert "No longer fits" in client_for(unit.analyst).get(reverse("intake:routes")).text


def test_the_routes_page_states_a_learned_models_record_once(unit, client_for):
    record = {"cases": 9, "records": 90, "incidents": 1, "until": "2020-01-01", "horizon_days": 90}
    text = edit_text(WORKED_MODEL, {("learned",): record | {"verdict": "too_few"}})
    version = add_version(None, "Ours", text)
    Activation.objects.create(version=version)
    for route in ("Court", "School"):
        priors.set_prior(unit.supervisor, route, version.model, "motivated", "Audit")
    page = client_for(unit.analyst).get(reverse("intake:routes")).text
    assert page.count(provenance_text(version.definition)) == 1


def test_a_user_in_two_teams_must_choose(unit):
    with pytest.raises(InputError, match="choose one"):
        refer(make_user("analyst", unit.team, unit.other_team))
