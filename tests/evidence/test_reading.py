import pytest

import casebayes
from casebayes.evidence import read_reports
from tests.tiny import day, reports


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        (("Venue Visit", "Y"), ("venue_visit", "yes")),
        (("VENUE_VISIT", "false"), ("venue_visit", "no")),
        (("Task: Get vehicle", "1"), ("task:get_vehicle", "yes")),
        (("judgment:Preparing", "2.50"), ("judgement:preparing", "2.5")),
        (("calls", "3.0"), ("calls", "3")),
        (("motivation", "M3 = 40%; m2=0,6"), ("motivation", "m2=0.6 m3=0.4")),
        (("motivation", "m4=1"), ("motivation", "m4")),
        (("Incident", "Failed attack"), ("incident", "failed_attack")),
        (("watch:calls", "START"), ("watch:calls", "start")),
        (("Opened", ""), ("opened", None)),
    ],
)
def test_values_compare_by_meaning(worked, typed, canonical):
    frame = read_reports(reports((0, *typed, {"grade": "2 c"})), worked).frame
    assert frame.select("signal", "value", "grade").row(0) == (*canonical, "2C")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ("venue_vist", "yes"),
            "row 3, signal: 'venue_vist' is not a signal of this model; did you mean 'venue_visit'",
        ),
        (("venue_visit", "maybe"), "row 3, value: venue visit takes yes or no, not 'maybe'"),
        (("venue_visit", ""), "row 3, value: is blank"),
        (("venue_visit", "yes", {"grade": "9Z"}), "row 3, grade: '9Z' is not a grade"),
        (("venue_visit", "yes", {"credibility": 80}), "row 3, credibility: 80 is not from 0 to 1"),
        (("calls", "1", {"coverage": -0.5}), "row 3, coverage"),
        (("calls", "2.5"), "calls takes a whole number"),
        (("calls", "-1"), "calls takes a whole number"),
        (("hours_away", "nan"), "hours away takes a number"),
        (("judgement:preparing", "0"), "a likelihood ratio above 0"),
        (("motivation", "m2=0.6 m3=0.6"), "sum to 1.2, not 1"),
        (("motivation", "m2=0.5 m2=0.5"), "names m2 twice"),
        (("motivation", "m2=-1 m3=2"), "cannot read"),
        (("motivation", "m9"), "'m9' is not a value of motivation"),
        (("incident", "preparing"), "'preparing' is not an incident stage"),
        (("watch:motivation", "start"), "cannot be watched"),
        (("closed", "no"), "seems to deny it"),
        (("opened", "", {"case": "C"}), "'C' differs from 'c' only in letter case"),
        (("opened", "", {"case": "c."}), "'c.' differs from 'c'"),
    ],
)
def test_a_faulty_row_is_an_error_with_its_place(worked, row, message):
    with pytest.raises(casebayes.InputError) as raised:
        read_reports(reports((0, "opened", ""), (1, *row)), worked)
    assert message in str(raised.value)
    assert [fault.row for fault in raised.value.faults] == [3]


def test_errors_name_the_first_rows_and_count_the_rest(worked):
    with pytest.raises(casebayes.InputError, match=r"(?s)row 2, .*row 6, .*and 1,995 more$"):
        read_reports(reports(*[(0, "unheard_of", "yes")] * 2000), worked)


def test_origins_match_in_any_letter_case(worked):
    retold = reports(*((0, "venue_visit", "yes", {"origin": origin}) for origin in ("R-17", "r-17 ")))
    assert casebayes.assess(retold, worked, as_of=day(0))["c"].counted_reports == 1


def test_a_word_for_blank_is_no_origin(worked):
    unsourced = reports(*[(0, "venue_visit", "yes", {"origin": "N/A"})] * 2)
    assert casebayes.assess(unsourced, worked, as_of=day(0))["c"].counted_reports == 2


def test_a_table_with_no_rows_has_no_cases(worked):
    assessment = casebayes.assess(reports((0, "opened", "")).clear(), worked)
    assert list(assessment) == []
    assert assessment.to_polars().is_empty()
    assert assessment.changes(day(0)) == {}
