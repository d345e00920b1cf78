import re
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebayes.assessment.assess import question_for
from casebayes.assessment.findings import CaseResult, Change, Flag, FlagKind
from casebayes.assessment.report import labels, wording
from casebayes.assessment.report.cases import case_report, caseload_report
from casebayes.reporting import quantities
from tests.reporting.reading import flowing, on_terminal

REASSURING = re.compile(r"\b(low|remote|unlikely|no chance)\b", re.IGNORECASE)


def test_risk_comes_with_its_horizon_and_the_no_evidence_figure():
    assert wording.risk_sentence(CaseResult("a", risk=0.003), 30, 0.0005, "uk") == (
        "The model expects an incident within 30 days in about 3 in 1,000 cases like this (UK yardstick: "
        "remote chance), 6 times the figure for a new case with no evidence (about 5 in 10,000)."
    )


@given(
    st.floats(0, 1),
    st.floats(0, 1),
    st.sampled_from(list(wording.WEAKNESSES)),
    st.sampled_from([None, "uk", "us"]),
)
def test_weak_evidence_is_never_worded_as_reassurance(risk, reference, kind, scale):
    result = CaseResult("a", risk=risk, flags=(Flag(kind),))
    words = wording.risk_words(result, scale)
    assert f"{wording.WEAKNESSES[kind]} evidence" in words
    assert not REASSURING.search(words + wording.risk_sentence(result, 90, reference, scale))


def test_weak_evidence_does_not_hide_a_worrying_word():
    assert (
        wording.risk_words(CaseResult("a", risk=0.6, flags=(Flag(FlagKind.THIN),)), "uk")
        == "likely, on thin evidence"
    )


@pytest.mark.parametrize(
    ("case", "weakness"), [("Birch", "thin (1 report)"), ("Elm", "stale (nothing since 19 Aug 2025)")]
)
def test_a_whole_report_on_weak_evidence_says_so(caseload, case, weakness):
    shown = flowing(on_terminal(case_report(caseload.explain(case), "uk")))
    assert f"The evidence is {weakness}" in shown
    assert not REASSURING.search(shown)


def test_every_summary_is_two_or_three_sentences_after_any_red_flags_and_says_illustrative(caseload):
    for result in caseload:
        summary = caseload.explain(result.case).summary()
        assert len(re.findall(r"\.( |$)", summary)) - bool(result.red_flags) in {2, 3}
        assert "illustrative" in summary
        assert quantities.frequency(result.risk) in summary


def test_a_model_that_is_not_illustrative_is_not_called_so(caseload):
    findings = caseload.explain("Alder")
    findings = replace(findings, model=findings.model.model_copy(update={"illustrative": False}))
    assert "illustrative" not in on_terminal(case_report(findings))


def test_the_figure_without_the_override_is_always_given(caseload):
    result = caseload["Juniper"]
    own = quantities.frequency(result.risk_without_override, about=False)
    table = caseload_report([result], question_for(caseload.model, caseload.as_of, None, 90))
    assert f"override it would be about {own}" in caseload.explain("Juniper").summary()
    assert "330 in 10,000 without override" in on_terminal(table, 200)


def test_the_summary_names_the_report_whose_withdrawal_matters_most(caseload):
    findings = caseload.explain("Birch")
    assert "“Seen at the venue: yes” of 22 Jun 2026" in findings.summary()
    assert findings.summary().endswith(f"{quantities.frequency(findings.reports[1].risk_without)}.")


def test_change_is_split_into_time_and_evidence():
    assert wording.change_sentence(Change(date(2026, 3, 3), 0.005, -0.001, 0.046), 90) == (
        "On 3 Mar 2026 the risk within 90 days was about 5 in 1,000. The passing of time alone would have "
        "taken it down to about 4 in 1,000; new evidence took it up to about 5 in 100."
    )


def test_a_change_too_small_to_show_is_not_called_a_fall():
    sentence = wording.change_sentence(Change(date(2026, 3, 3), 0.0054, -0.0008, 0.01), 90)
    assert "would have left it much the same" in sentence


def test_the_example_can_raise_every_flag_and_each_is_explained(caseload):
    for row, columns in [
        (("Cedar", "2026-06-29", "collaborator_calls", 90), {}),
        (("Cedar", "2026-06-29", "sudden_calm", "yes"), {}),
        (("Birch", "2026-06-29", "trial_journey", "yes"), {}),
        (("Maple", "2026-05-01", "circumstance:custody", "start"), {}),
        (("Holly", "2026-06-01", "override", "immune"), {}),
        (("Holly", "2026-05-30", "threat_made", "yes"), {"recorded": "2026-06-05"}),
    ]:
        caseload = caseload.add_report(*row, **columns)
    flags = [flag for result in caseload for flag in result.flags]
    assert {flag.kind for flag in flags} == set(FlagKind)
    for flag in flags:
        text = labels.flag_text(flag, caseload.model)
        assert flag.date is None or quantities.day(flag.date) in text
        assert "_" not in text
        assert "unknown" not in text
