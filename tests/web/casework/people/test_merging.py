import random

import pytest

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Report, Subject
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.lifecycle import reopen_case
from casebayes.web.cases.services.reports import correct_report, withdraw_report
from casebayes.web.casework.people import key_dates, parties
from casebayes.web.casework.people.at_risk import dates_to_come
from casebayes.web.casework.people.merge import added_since, merge_cases, undo_merge
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.search.models import Terms
from casebayes.web.casework.search.query import search
from casebayes.web.core.access import modelling_cases
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.referrals.matching import find_matches
from casebayes.web.panel.models import Ruling
from tests.web.factories import bearer, days_ago, template_model


@pytest.fixture
def twin(unit):
    return unit.open_case(name="Quentin Quillfeather")


def risk(case, known_on=None):
    return pytest.approx(assess_case(case, known_on).result.risk, rel=1e-12)


def standing(case):
    rows = case.reports.filter(withdrawn=None).exclude(signal__in=["opened", "closed"])
    return sorted(rows.values_list("signal", "value"))


@pytest.mark.parametrize("seed", range(3))
def test_a_merge_equals_one_file_and_undoing_it_restores_both(unit, case, twin, seed, travel):
    draw, whole = random.Random(seed), unit.open_case()
    for ago in draw.sample(range(1, 50), 7):
        signal, value = draw.choice([("venue_visit", "yes"), ("vehicle_hired", "no"), ("map_searches", "1")])
        told = {each: draw.choice([0.5, 0.7, 0.9]) for each in draw.choice([[case], [twin], [case, twin]])}
        for each, credibility in told.items():
            origin = draw.choice(["", "Log", "log"])
            unit.add_report(each, signal, value, days_ago(ago), credibility=credibility, origin=origin)
        unit.add_report(whole, signal, value, days_ago(ago), credibility=max(told.values()))
    travel(2)
    before = {each: assess_case(each).result.risk for each in (case, twin)}
    yesterday = {each: assess_case(each, days_ago(1)).result.risk for each in (case, twin)}
    for _ in range(2):
        same = [pair.ids for pair in plan_merge(case, twin).pairs]
        merge = merge_cases(unit.supervisor, case, twin, "One person.", same)
        assert Case.objects.get(pk=case.pk).risk == risk(whole)
        assert Case.objects.get(pk=twin.pk).is_closed
        assert {each: risk(each, days_ago(1)) for each in before} == yesterday
        undo_merge(unit.supervisor, merge, "Brothers.")
        assert {each: pytest.approx(Case.objects.get(pk=each.pk).risk) for each in before} == before


def test_the_merged_days_are_remembered_after_an_undoing(unit, case, twin, travel):
    unit.add_report(twin)
    merge = merge_cases(unit.supervisor, case, twin, "One person.")
    merged = assess_case(case).result.risk
    travel(3)
    undo_merge(unit.supervisor, merge, "Brothers.")
    assert risk(case, days_ago(3)) == merged
    assert standing(case) == []


def test_like_events_and_independent_sources_stay_apart_and_an_override_stays_behind(unit, case, twin):
    for each in (case, twin, twin):
        unit.add_report(each, "map_searches", "1")
    unit.add_report(case, origin="guard")
    unit.add_report(twin, origin="neighbour")
    unit.add_report(twin, "override", "disengaged=1", note="Harmless.")
    merge_cases(unit.supervisor, case, twin, "One person.")
    assert standing(case) == [("map_searches", "1")] * 2 + [("venue_visit", "yes")] * 2


def test_an_override_cannot_hide_older_reports_that_a_merge_brings(unit, case, twin):
    unit.add_report(twin, "vehicle_hired", date=days_ago(5), grade="1A")
    unit.add_report(case, "override", "disengaged=1", days_ago(0), note="Harmless.")
    calm = assess_case(case).result
    assert not calm.override_overtaken
    merge_cases(unit.supervisor, case, twin, "One person.")
    case.refresh_from_db()
    merged = assess_case(case).result
    assert merged.override_overtaken
    assert merged.risk > calm.risk


def test_nothing_done_after_a_merge_is_lost_by_undoing_it(unit, case, twin, client_for):
    unit.add_report(twin, "map_searches", "3")
    false = unit.add_report(twin, "vehicle_hired", key="k")
    merge = merge_cases(unit.supervisor, case, twin, "One person.")
    with pytest.raises(InputError, match="merged"):
        withdraw_report(unit.analyst, false, "Wrong.")
    with pytest.raises(InputError, match="merged"):
        reopen_case(unit.analyst, twin, "Again.")
    assert unit.add_report(twin, "vehicle_hired", key="k") == case.reports.get(signal="vehicle_hired")

    correct_report(unit.analyst, case.reports.get(signal="map_searches"), "Miscounted.", value="4")
    withdraw_report(unit.analyst, case.reports.get(signal="vehicle_hired"), "Wrong.")
    stays, goes = unit.add_report(case, "venue_visit"), unit.add_report(twin, "calls", "2")
    assert (goes.case, added_since(merge)) == (case, [stays, goes])
    path = f"/cases/{case.pk}/people/merge/{merge.pk}/undo/"
    assert client_for(unit.supervisor).post(path, {"reason": "Two.", "returned": goes.pk}).status_code == 302
    assert standing(case) == [("venue_visit", "yes")]
    assert standing(twin) == [("calls", "2"), ("map_searches", "4")]
    with pytest.raises(InputError, match="already"):
        undo_merge(unit.supervisor, merge, "Again.")


def test_merges_are_undone_last_first(unit, case, twin):
    third = unit.open_case()
    unit.add_report(twin, credibility=0.5)
    unit.add_report(third, credibility=0.9)
    first, second = (merge_cases(unit.supervisor, case, each, "One person.") for each in (twin, third))
    with pytest.raises(InputError, match="Undo that merge first"):
        undo_merge(unit.supervisor, first, "No.")
    undo_merge(unit.supervisor, second, "No.")
    undo_merge(unit.supervisor, first, "No.")
    assert [len(standing(each)) for each in (case, twin, third)] == [0, 1, 1]


def test_a_merge_does_not_drop_a_supervisors_ruling(unit, case, twin):
    Ruling.objects.create(case=twin, author=unit.supervisor, option="visit", forbid=True, reason="Unsafe.")
    with pytest.raises(InputError):
        merge_cases(unit.supervisor, case, twin, "One person.")
    assert merge_cases(unit.supervisor, twin, case, "One person.").case.rulings.count() == 1


def test_the_kept_case_answers_for_both(unit, case, twin):
    party = parties.add_party(unit.analyst, twin, "person", "Pat")
    parties.add_party(unit.analyst, case, "person", "PAT")
    key_dates.add_key_date(unit.analyst, twin, "hearing", days_ago(-2), "Bail", party)
    Case.objects.filter(pk=twin.pk).update(review_on=days_ago(-1))
    api = bearer(unit.supervisor)
    assert (
        api.post(f"/api/cases/{case.pk}/merges", {"other": twin.reference, "reason": "r"}).status_code == 201
    )
    kept_dates = [each.key_date for each in dates_to_come(case)]
    assert [(each.case, each.party) for each in kept_dates] == [(case, case.parties.get())]
    assert [found for found, _ in find_matches(unit.analyst, ["Quentin Quilfeather"], None).cases] == [case]
    assert list(modelling_cases(unit.modeller)) == [case]
    assert Case.objects.get(pk=case.pk).review_on == days_ago(-1)


def test_a_merge_that_would_leak_or_misread_is_refused(unit, case):
    unit.supervisor.teams.add(unit.other_team)
    for problem, fields in {
        "restricted": {"restricted": True},
        "different teams": {"team": unit.other_team, "owner": unit.outsider},
        "different models": {"model": template_model("lone-actor")},
    }.items():
        with pytest.raises(InputError, match=problem):
            merge_cases(unit.supervisor, case, unit.open_case(**fields), "One person.")


@pytest.mark.parametrize("which", [0, 1])
def test_erasing_either_takes_both(unit, case, twin, which):
    correct_report(unit.analyst, unit.add_report(twin), "Slip.", value="no")
    merge_cases(unit.supervisor, case, twin, "One person.")
    erase(unit.supervisor, [(case, twin)[which]], Ground.REQUEST)
    assert (Case.objects.count(), Subject.objects.count(), Report.objects.count()) == (0, 0, 0)


def test_erasing_after_an_undoing_takes_the_words_left_on_the_other_case(unit, case, twin):
    unit.add_report(twin, note="Quillfeather was there.", origin="Quillfeather’s aunt")
    parties.add_party(unit.analyst, twin, "victim", "Mrs Quillfeather")
    undo_merge(unit.supervisor, merge_cases(unit.supervisor, case, twin, "Quillfeather."), "Two people.")
    assert len(search(unit.analyst, "quillfeather").hits) == 2
    erase(unit.supervisor, [twin], Ground.REQUEST)
    left = [list(rows.values()) for rows in (case.reports, case.parties, case.merges, Terms.objects)]
    assert "quillfeather" not in repr(left).lower()
