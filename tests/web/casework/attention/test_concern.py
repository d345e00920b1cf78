"""The team's level of concern."""

import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.attention import ReasonKind, deal_with, raise_reason
from casebayes.web.cases.models import Case, Concern
from casebayes.web.cases.services.concern import disagreement, set_concern
from casebayes.web.cases.services.lifecycle import edit_case, reopen_case
from casebayes.web.casework.casefile.services.records import complete_review
from casebayes.web.casework.people.merge import merge_cases
from tests.web.factories import bearer, days_ago


def test_the_level_sets_the_longest_gap_between_reviews(unit, travel):
    case = unit.open_case(review_on=days_ago(-60))
    set_concern(unit.analyst, case, Concern.HIGH, "He knows her address.")
    case.refresh_from_db()
    assert case.review_on == days_ago(-14)
    travel(10)
    for review_on in (days_ago(-5), None):
        with pytest.raises(InputError, match="14 days apart"):
            edit_case(unit.analyst, case, case.edits, review_on=review_on)
    with pytest.raises(InputError, match="14 days apart"):
        complete_review(unit.analyst, case, "No change.", days_ago(-15))
    complete_review(unit.analyst, case, "No change.", days_ago(-14))
    set_concern(unit.analyst, case, Concern.LOW, "He has moved away.")
    assert Case.objects.get().review_on == days_ago(-14)


def test_a_stale_form_does_not_overrule_a_colleague_unseen(unit, case, client_for):
    client, url = client_for(unit.analyst), reverse("attention:concern", args=[case.pk])
    theirs = set_concern(unit.supervisor, case, Concern.IMMINENT, "He named Friday.")
    refused = client.post(url, {"level": Concern.LOW.value, "reason": "Quiet."})
    assert ("He named Friday." in refused.text, Case.objects.get().concern) == (True, Concern.IMMINENT)
    client.post(url, {"level": Concern.LOW.value, "reason": "Quiet.", "replaces": theirs.pk})
    history = bearer(unit.auditor).get(f"/api/cases/{case.pk}/concern").json()["items"]
    assert [(each["level"], each["author"]) for each in history] == [
        ("low", unit.analyst.username),
        ("imminent", unit.supervisor.username),
    ]


def test_lists_sort_and_filter_on_it(unit, client_for):
    unrated, low, high, imminent = (unit.open_case() for _ in range(4))
    api, client = bearer(unit.analyst), client_for(unit.analyst)
    for case, level in ((low, "low"), (high, "high"), (imminent, "imminent")):
        assert (
            api.post(f"/api/cases/{case.pk}/concern", {"level": level, "reason": "Why."}).status_code == 201
        )

    def listed(**query):
        return [row.case for row, _ in client.get("/cases/", query).context["rows"]]

    assert listed() == listed(sort="-concern") == [imminent, high, low, unrated]
    assert (listed(concern="high"), listed(concern="none")) == ([high], [unrated])
    assert [each["id"] for each in api.get("/api/cases?concern=low").json()["items"]] == [low.pk]
    (first,) = api.get("/api/attention").json()["items"]
    assert (first["case_id"], first["reasons"][0]["kind"]) == (imminent.pk, "imminent")


def test_a_merge_keeps_the_higher_level(unit, case):
    twin = unit.open_case()
    set_concern(unit.analyst, case, Concern.LOW, "Quiet.")
    set_concern(unit.analyst, twin, Concern.HIGH, "Threats.")
    merge_cases(unit.supervisor, case, twin, "One person.")
    assert Case.objects.get(pk=case.pk).concern == Concern.HIGH


@pytest.mark.parametrize(
    ("level", "risk", "at_large", "differs"),
    [
        (1, 0.02, None, False),
        (1, 0.04, None, True),
        (2, 0.04, None, False),
        (3, 0.01, None, True),
        (4, 0.001, 0.05, False),
    ],
)
def test_a_note_says_where_the_figure_points_the_other_way(level, risk, at_large, differs):
    assert bool(disagreement(Case(concern=level, risk=risk, risk_at_large=at_large), 0.01)) == differs


def test_the_timeline_has_levels_answers_and_a_reopening_that_is_no_withdrawal(unit, case, client_for):
    set_concern(unit.analyst, case, Concern.HIGH, "He knows her address.")
    raise_reason(case, ReasonKind.RED_FLAG, 1, "Made a threat")
    deal_with(unit.analyst, case, ["red_flag:1"], "She was warned.")
    unit.close_case(case)
    reopen_case(unit.analyst, case, "Closed in error.")
    text = client_for(unit.auditor).get(reverse("casework:timeline", args=[case.pk])).text
    assert all(words in text for words in ("He knows her address.", "She was warned.", "Closed in error."))
    assert "Withdrawn" not in text
