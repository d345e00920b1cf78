"""Urgent facts, and people who are held, are never spoken over by a figure."""

import json
import re

import polars as pl
import pytest

import casebayes
from casebayes.assessment.findings import ChangeCause, CircumstanceSpan, Flag, FlagKind
from casebayes.assessment.report import charts, labels, wording
from casebayes.assessment.report.brief import Cover, brief
from casebayes.reporting import quantities
from casebayes.reporting.document import Table, to_html
from tests import tiny
from tests.tiny import day, reports

SOUND = {"grade": "1A"}
OPENED = (0, "opened", "")
HELD = [(20, "circumstance:custody", "start", SOUND), (102, "circumstance:custody", "stop", SOUND)]
PURSUIT = [(offset, "target_approached", "yes", SOUND) for offset in (3, 10, 17)]


def assess(*rows, model="targeted-violence", as_of=100):
    return casebayes.assess(reports(OPENED, *rows), model, as_of=day(as_of))


def kinds(*rows, **more):
    return [flag.kind for flag in assess(*rows, **more)["c"].flags]


@pytest.mark.parametrize("grade", ["1A", "3E", None])
def test_a_red_flag_comes_first_at_any_grade(grade):
    result = assess((95, "threat_made", "yes", {"grade": grade}))["c"]
    assert result.flags[0] == Flag(FlagKind.RED_FLAG, day(95), "threat_made")


@pytest.mark.parametrize(
    ("row", "flagged"),
    [
        ((70, "threat_made", "yes"), True),
        ((69, "threat_made", "yes"), False),
        ((101, "threat_made", "yes"), False),
        ((5, "threat_made", "yes", {"recorded": day(90)}), True),
        ((5, "threat_made", "yes", {"recorded": day(120)}), False),
        ((95, "threat_made", "yes", {"withdrawn": day(96)}), False),
        ((95, "threat_made", "no"), False),
        ((80, "watch:threat_made", "start"), False),
        ((95, "limits_respected", "no"), True),
        ((95, "limits_respected", "yes"), False),
        ((95, "circumstance:strangulation", "start"), True),
        ((95, "circumstance:strangulation", "stop"), False),
        ((95, "circumstance:major_loss", "start"), False),
    ],
)
def test_which_rows_raise_one(row, flagged):
    assert (FlagKind.RED_FLAG in kinds(row)) == flagged


@pytest.mark.parametrize(
    ("signal", "value", "flagged"),
    [
        ("calls", 0, False),
        ("calls", 1, True),
        ("threat", "none", False),
        ("threat", "none=0.9 veiled=0.1", True),
    ],
)
def test_counts_and_levels_that_say_nothing_happened(signal, value, flagged):
    signals = {
        "calls": {"kind": "count", "given": {"default": 1}, "red_flag": True},
        "threat": {
            "kind": "category",
            "levels": ["veiled", "none"],
            "given": {"default": [0.5, 0.5]},
            "red_flag": True,
        },
    }
    model = tiny.model({"a": {"prior": 1}}, signals)
    assert (FlagKind.RED_FLAG in kinds((99, signal, value), model=model)) == flagged


def test_neither_an_override_nor_a_closure_nor_a_lack_of_result_hides_one():
    threat = (95, "threat_made", "yes")
    assert FlagKind.RED_FLAG in kinds(threat, (96, "override", "settled"), (97, "closed", ""))
    model = tiny.model({"a": {"prior": 1}}, {"threat_made": {**tiny.binary(a=0), "red_flag": True}})
    (case,) = assess(threat, model=model).to_dict()["cases"]
    assert case["error"]
    assert [flag["kind"] for flag in case["flags"]] == ["red_flag"]


@pytest.mark.parametrize("signal", ["farewell_message", "suicide_signs", "sudden_calm"])
def test_a_prompt_stands_in_for_doubt_about_a_surprising_report(signal):
    explanation = assess((90, "override", "settled"), (99, signal, "yes", SOUND)).explain("c")
    page = to_html(explanation.to_document(pictures=False))
    assert "welfare check" in page
    assert "decoy" not in page


def test_two_credible_grave_reports_are_not_thin():
    grave = [(97, "threat_made", "yes"), (98, "intent_disclosed", "yes")]
    assert FlagKind.THIN not in kinds(*((*row, SOUND) for row in grave))
    assert FlagKind.THIN in kinds(*grave)
    assert FlagKind.THIN in kinds(*[(*grave[0], {**SOUND, "origin": "one"})] * 2)
    assert "says little" not in assess(grave[0]).explain("c").summary()


def test_the_latest_evidence_is_a_real_report():
    watch = (30, "watch:threat_made", "start")
    assert assess((10, "intimidation", "yes"), watch)["c"].last_evidence == day(10)
    assert assess(watch)["c"].last_evidence is None


@pytest.mark.parametrize(("grade", "flagged"), [("2D", True), ("1A", False), ("3E", False)])
def test_a_figure_that_weak_reports_have_doubled(grade, flagged):
    rows = [(offset, "weapon_sought", "yes", {"grade": grade}) for offset in (80, 87, 94)]
    assert (FlagKind.WEAK_REPORTS in kinds(*rows)) == flagged
    assert (FlagKind.WEAK_REPORTS in kinds(*rows, (99, "circumstance:custody", "start"))) == flagged


def test_a_weak_report_beside_strong_ones_is_not_flagged():
    assert FlagKind.WEAK_REPORTS not in kinds(*PURSUIT, (18, "threat_made", "yes"), as_of=19)


def test_an_assault_puts_a_restraint_in_doubt():
    assessment = assess(*HELD, (60, "assault", "yes"), model="stalking")
    assert Flag(FlagKind.RESTRAINT_IN_DOUBT, day(60), "circumstance:custody") in assessment["c"].flags
    assert Flag(FlagKind.RECENT_INCIDENT, day(60)) in assessment["c"].flags
    assert "is held" not in assessment.explain("c").summary()


@pytest.mark.parametrize("rows", [HELD, [*PURSUIT, *HELD]])
def test_a_held_person_has_both_figures_and_a_release_date_everywhere(rows):
    assessment = assess(*rows)
    result, explanation = assessment["c"], assessment.explain("c")
    blank = dict.fromkeys(("subject", "status", "lawful_basis", "contact", "recipient", "purpose"), "x")
    cover = Cover(**blank, with_conditions=False, sources={}, report_notes={}, notes=[])
    due = quantities.day(day(102))
    briefed = repr(brief(explanation, cover).blocks)
    for text, say in ((explanation.summary("uk"), quantities.frequency), (briefed, quantities.out_of)):
        assert due in text
        assert all(say(risk) in text for risk in (result.risk, result.risk_at_large))
        assert "Settled" not in text
        assert "remote" not in text
    (table,) = (block for block in assessment.to_document().blocks if isinstance(block, Table))
    row = " ".join(table.rows[0])
    assert due in row
    assert quantities.out_of(result.risk_at_large) in row
    assert "Settled" not in row
    assert assessment.to_polars().select("risk_at_large", "release_date").row(0) == (
        result.risk_at_large,
        day(102),
    )


def test_the_table_ranks_red_flags_first_and_held_people_by_their_risk_at_large():
    cases = {
        "blank": [(100, "opened", "")],
        "held": [OPENED, *PURSUIT, HELD[0]],
        "rumour": [OPENED, (95, "override", "settled"), (99, "threat_made", "yes", {"grade": "3E"})],
    }
    table = pl.concat([reports(*rows, case=case) for case, rows in cases.items()], how="diagonal")
    assessment = casebayes.assess(table, "targeted-violence", as_of=day(100))
    assert max(assessment["held"].risk, assessment["rumour"].risk) < assessment["blank"].risk
    (shown,) = (block for block in assessment.to_document().blocks if isinstance(block, Table))
    assert [row[0] for row in shown.rows] == ["rumour", "held", "blank"]
    assert wording.risk_words(assessment["held"], "uk") == ""


def test_charts_mark_circumstances_and_the_dates_at_which_risk_steps_up():
    earlier, later = ((offset, "circumstance:key_date", "start") for offset in (2, 130))
    explanation = assess(*PURSUIT, *HELD, earlier, later).explain("c")
    assert explanation.circumstance_spans == (
        CircumstanceSpan("key_date", day(2), day(16)),
        CircumstanceSpan("custody", day(20), None),
    )
    assert "In custody" in json.dumps(charts.history_chart(explanation))
    forecast = json.dumps(charts.forecast_chart(explanation))
    assert [quantities.day(day(offset)) in forecast for offset in (102, 130, 144)] == [True, True, False]


def test_an_old_circumstance_does_not_stretch_the_charts():
    explanation = assess(*PURSUIT, (-4000, "circumstance:past_violence", "start")).explain("c")
    drawn = json.dumps([charts.risk_chart(explanation), charts.history_chart(explanation)])
    assert "Has been violent before" in drawn
    assert min(re.findall(r"\d{4}-\d\d-\d\d", drawn)) == day(0).isoformat()


def test_every_kind_of_flag_has_words():
    model = casebayes.load_model("stalking")
    for kind in FlagKind:
        text = labels.flag_text(Flag(kind, day(1), "circumstance:strangulation"), model)
        assert labels.flag_label(kind)
        assert not {"_", "{"} & set(text)


RELEASE_ENTERED = (110, "circumstance:custody", "stop", SOUND | {"recorded": day(99)})
NEW_THREAT = (95, "threat_made", "yes", SOUND)


@pytest.mark.parametrize(
    ("rows", "cause", "rose"),
    [
        ([HELD[0], RELEASE_ENTERED], ChangeCause.TIME_HELD, True),
        ([HELD[0], RELEASE_ENTERED, NEW_THREAT], ChangeCause.BOTH, True),
        ([HELD[0], NEW_THREAT], ChangeCause.REPORTS, True),
        (
            [HELD[0], (110, "circumstance:custody", "stop", {"recorded": day(20)}), NEW_THREAT],
            ChangeCause.REPORTS,
            True,
        ),
        ([(100, "circumstance:custody", "start", SOUND)], ChangeCause.TIME_HELD, False),
    ],
)
def test_a_change_in_the_time_held_is_not_called_new_evidence(rows, cause, rose):
    explanation = assess(*PURSUIT, *rows).explain("c", since=day(90))
    assert (explanation.change_cause, explanation.change.evidence > 0) == (cause, rose)
    page = to_html(explanation.to_document(pictures=False))
    assert ("new evidence" in page) == (cause != ChangeCause.TIME_HELD)
    assert ("is not recovery" in page) != rose
