"""A case's adjustments give what a model file with those numbers would."""

import pytest

import casebayes
from casebayes.model import build_model
from tests.tiny import day, reports

HISTORY = [(0, "motivation", "m3"), (30, "opened", ""), (40, "vehicle_hired", "yes"), (45, "calls", 6)]


def assess(model, *rows, as_of=60):
    return casebayes.assess(reports(*HISTORY, *rows), model, as_of=day(as_of))


def edit_prior(file):
    for name, prior in {"disengaged": 0.2, "motivated": 0.8, "preparing": 0}.items():
        file["states"][name]["prior"] = prior


def edit_pace(file):
    for state in file["states"].values():
        state["stay_days"] /= 2.5


@pytest.mark.parametrize(
    ("row", "edit"),
    [
        (("adjust:prior", "disengaged=0.2 motivated=0.8"), edit_prior),
        (("adjust:pace", 2.5), edit_pace),
        (
            ("innocent:vehicle_hired", 0.3),
            lambda file: file["signals"]["vehicle_hired"]["given"].update(off=0.3),
        ),
        (("innocent:calls", 8), lambda file: file["signals"]["calls"]["given"].update(off=8, on=8)),
    ],
)
def test_an_adjustment_is_an_edit_for_one_case(worked, row, edit):
    file = worked.to_dict()
    edit(file)
    expected = assess(build_model(file)).explain("c")
    table = reports(*HISTORY, (50, *row)).vstack(reports(*HISTORY, case="other"))
    assessment = casebayes.assess(table, worked, as_of=day(60))
    explained, plain = assessment.explain("c"), assess(worked)["c"].risk

    assert assessment.cases == ["c", "other"]
    assert assessment["other"].risk == pytest.approx(plain)
    assert explained.result.risk == pytest.approx(expected.result.risk)
    assert explained.result.risk != pytest.approx(plain)
    assert [report.risk_without for report in explained.reports] == pytest.approx(
        [*(report.risk_without for report in expected.reports), plain]
    )
    assert explained.forecast.to_numpy() == pytest.approx(expected.forecast.to_numpy())
    assert assessment.engines[0].risk(assessment.beliefs[0], 90) == pytest.approx(expected.result.risk)
    assert assess(worked).add_report("c", day(50), *row)["c"].risk == pytest.approx(expected.result.risk)


def test_the_latest_adjustment_on_file_holds(worked):
    rows = [(50, "adjust:pace", 3), (55, "adjust:pace", 1), (56, "adjust:pace", 9, {"withdrawn": day(57)})]
    assert assess(worked, *rows)["c"].risk == pytest.approx(assess(worked)["c"].risk)
    assert assess(worked, *rows, as_of=52)["c"].risk == pytest.approx(
        assess(worked, rows[0], as_of=52)["c"].risk
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("adjust:pace", 0), "a factor from 0.01 to 100"),
        (("innocent:vehicle_hired", 2), "a chance from 0 to 1"),
        (("innocent:motivation", 0.1), "has no innocent rate"),
    ],
)
def test_bad_adjustments(worked, row, message):
    with pytest.raises(casebayes.InputError, match=message):
        assess(worked, (50, *row))
