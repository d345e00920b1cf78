from datetime import date

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casebayes
from casebayes.inference import explanation, filtering
from tests.tiny import day, reports

AS_OF = date(2026, 6, 30)


@pytest.fixture(scope="module")
def assessment(examples, worked):
    return casebayes.assess(examples / "worked.csv", worked, as_of=AS_OF)


@pytest.fixture
def steps_filtered(monkeypatch):
    """The number of steps in each forward pass."""
    lengths, forward_pass = [], filtering.forward_pass

    def counting(chain, *others):
        lengths.append(len(chain.steps))
        forward_pass(chain, *others)

    monkeypatch.setattr(filtering, "forward_pass", counting)
    return lengths


def weekly(weeks):
    return reports(
        (0, "opened", ""), *((7 * week + extra, "calls", 1) for week in range(weeks) for extra in (0, 1))
    )


def test_every_public_name_loads():
    assert all(getattr(casebayes, name) for name in casebayes.__all__)


@pytest.mark.parametrize("read", [pl.read_csv, pd.read_csv])
def test_frames_give_the_same_as_the_file(examples, worked, assessment, read):
    assert (
        casebayes.assess(read(examples / "worked.csv"), worked, as_of=AS_OF).to_dict() == assessment.to_dict()
    )


def test_results_convert_to_frames(assessment):
    for frame in (assessment.to_polars(), assessment.to_pandas()):
        assert list(frame["case"]) == assessment.cases
        assert list(frame["state:preparing"]) == [result.states["preparing"] for result in assessment]
        assert list(frame["flags"]) == [" ".join(flag.kind for flag in result.flags) for result in assessment]


def test_results_draw_in_a_notebook(assessment):
    assert "escalating" in assessment._repr_html_()
    assert "<svg" in assessment.explain("escalating")._repr_html_()


def test_added_reports_show_everywhere_and_leave_the_original_alone(examples, worked, assessment):
    added = assessment.add_report("silent", AS_OF, "calls", 9).add_report("007", AS_OF, "venue_visit", True)
    extra = pl.DataFrame(
        {
            "case": ["silent", "007"],
            "date": str(AS_OF),
            "signal": ["calls", "venue_visit"],
            "value": ["9", "yes"],
        }
    )
    whole = casebayes.assess(
        pl.concat([pl.read_csv(examples / "worked.csv"), extra], how="diagonal"), worked, as_of=AS_OF
    )
    assert_frame_equal(added.to_polars(), whole.to_polars())
    assert_frame_equal(added.risk_history([day(0), AS_OF]), whole.risk_history([day(0), AS_OF]))
    assert_frame_equal(added.explain("silent").to_polars(), whole.explain("silent").to_polars())
    assert added.beliefs == pytest.approx(whole.beliefs)
    assert added.changes(day(100))["silent"].evidence == pytest.approx(
        whole.changes(day(100))["silent"].evidence
    )
    assert "007" not in assessment
    assert assessment["silent"].counted_reports == 0


def test_adding_a_report_does_not_replay_the_rest(worked, steps_filtered):
    long = casebayes.assess(weekly(500), worked, as_of=day(3500))
    steps_filtered.clear()
    long.add_report("c", day(3490), "venue_visit", "yes").add_report("c", day(3499), "calls", 4)
    assert 0 < sum(steps_filtered) < 20


def test_explaining_is_linear_in_the_history(worked, steps_filtered):
    def work(weeks):
        history = casebayes.assess(weekly(weeks), worked, as_of=day(7 * weeks)).history_of("c")
        steps_filtered.clear()
        explanation.risks_without(casebayes.inference.Engine.of(worked), history, 90)
        return sum(steps_filtered)

    assert work(1000) < 10.1 * work(100)


def test_reports_that_are_alike_are_recounted_once(worked, monkeypatch):
    monkeypatch.setattr(explanation, "MAX_ROWS_RECOUNTED", 30 * 3000)
    said = [("calls", 1), ("venue_visit", "yes"), ("venue_visit", "no"), ("motivation", "m1")]
    rows = [(at // 8 % 7, *said[at % 4], {"origin": f"log {at // 8}"}) for at in range(3000)]
    assert len(casebayes.assess(reports(*rows), worked, as_of=day(7)).explain("c").reports) == 3000


def test_an_explanation_can_do_without_its_interval():
    rows = reports((0, "weapon_sought", "yes"))
    assessment = casebayes.assess(rows, casebayes.load_model("targeted-violence"), as_of=day(7))
    whole, quick = assessment.explain("c").to_dict(), assessment.explain("c", interval=False).to_dict()
    assert (bool(whole["interval"]), quick["interval"]) == (True, None)
    assert quick["reports"] == whole["reports"]


def test_a_case_too_large_to_explain_is_refused(worked):
    crowded = casebayes.assess(
        reports(*[(0, "hours_away", at / 2000) for at in range(25_000)]), worked, as_of=day(0)
    )
    with pytest.raises(casebayes.InputError, match="too large to explain"):
        crowded.explain("c")


def test_a_change_splits_into_time_and_evidence(worked):
    known = [(0, "opened", ""), (5, "venue_visit", "yes")]
    backdated = (8, "vehicle_hired", "yes", {"recorded": day(30)})

    def risk(rows, as_of):
        return casebayes.assess(reports(*rows), worked, as_of=day(as_of))["c"].risk

    change = casebayes.assess(reports(*known, backdated), worked, as_of=day(60)).explain("c", day(10)).change
    assert change.risk_then == pytest.approx(risk(known, 10))
    assert change.time == pytest.approx(risk(known, 60) - risk(known, 10))
    assert change.evidence == pytest.approx(risk([*known, backdated], 60) - risk(known, 60))


def test_silence_under_a_watch_is_evidence_not_time(worked):
    watched = reports((0, "opened", ""), (0, "watch:map_searches", "start"))
    assert casebayes.assess(watched, worked, as_of=day(60)).changes(day(0))["c"].evidence < -1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda done: done.explain("escalting"), "did you mean 'escalating'"),
        (lambda done: done.explain("silent", since="2027-01-01"), "after the as-of date"),
        (lambda done: done.changes("3/4/2026"), "expected a date such as"),
        (lambda done: done.add_report("silent", AS_OF, "calls", 1, grde="1A"), "did you mean 'grade'"),
        (lambda done: done.add_report("silent", AS_OF, "cals", 1), "did you mean 'calls'"),
        (lambda done: casebayes.assess(weekly(1), done.model, horizon=0), "horizon"),
        (lambda done: casebayes.assess(weekly(1), done.model, as_of=day(-1)).explain("c"), "no rows as of"),
    ],
)
def test_bad_arguments_say_what_was_expected(assessment, call, message):
    with pytest.raises(casebayes.InputError, match=message):
        call(assessment)
