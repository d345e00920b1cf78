"""Tables in a unit's own shape and words give the reports that a tidy table would."""

import json
from pathlib import Path

import pytest

import casebayes
from casebayes.errors import InputError
from casebayes.evidence import read_reports
from casebayes.tables import ReadOptions, Upload

MODEL = casebayes.load_model("targeted-violence")
INCIDENT = MODEL.incident_states[0]
WIDE = Path(__file__).parents[1] / "tables" / "misread" / "wide-form.csv"


def read(*lines, shown=("signal", "value"), **options):
    source = lines[0] if isinstance(lines[0], Path) else Upload("file", "\n".join(lines).encode())
    return read_reports(source, MODEL, ReadOptions(**options)).frame.select(shown).rows()


def fault(*lines, **options):
    with pytest.raises(InputError) as caught:
        read(*lines, **options)
    [only] = caught.value.faults
    return only


def test_a_wide_table_has_a_report_in_each_filled_cell():
    assert read(WIDE, shown=("line", "case", "signal", "value")) == [
        (2, "K1", "threat_made", "yes"),
        (2, "K1", "weapon_sought", "no"),
        (2, "K1", "target_researched", "yes"),
        (3, "K2", "threat_made", "no"),
        (3, "K2", "weapon_sought", "no"),
    ]


def test_each_report_of_a_wide_row_is_explained_apart():
    effects = casebayes.assess(WIDE, MODEL, as_of="2026-03-31").explain("K1").to_dict()["reports"]
    assert [effect["row"] for effect in effects] == [2, 2, 2]
    assert len({effect["risk_without"] for effect in effects}) == 3


def test_a_wide_table_by_label_shares_its_rows_grade():
    label = MODEL.signals["threat_made"].label
    rows = [
        f'case,date,grade,"{label}",Weapon sought,notes',
        "K,2026-03-02,2B,Y,N/A,Rang twice",
        "L,2026-03-02,,,,",
    ]
    assert read(*rows, shown=("case", "signal", "value", "grade")) == [("K", "threat_made", "yes", "2B")]


@pytest.mark.parametrize(("heading", "cell"), [("Gun seen", "Yes"), ("weapon_sougth", "")])
def test_a_column_that_may_be_a_signal_is_never_passed_over(heading, cell):
    rows = [f"case,date,threat_made,{heading}", f"K,2026-03-02,no,{cell}"]
    assert fault(*rows).found == heading
    assert len(read(*rows, words={"signal": {heading: ""}})) == 1
    assert len(read(*rows, words={"signal": {heading: "weapon_sought"}})) == 1 + bool(cell)


def test_in_a_log_each_row_means_that_it_happened():
    label = MODEL.signals["threat_made"].label
    kinds = ["Opened", f'"{label}"', "hostile messages", "Assault", "Phone call"]
    rows = ["case,date,signal,note", *(f"K,2026-03-02,{kind},See file" for kind in kinds)]
    assert read(*rows, words={"signal": {"assault": f"incident={INCIDENT}", "Phone call": ""}}) == [
        ("opened", None),
        ("threat_made", "yes"),
        ("hostile_messages", "1"),
        ("incident", INCIDENT),
    ]


@pytest.mark.parametrize(("heading", "cell"), [("Seen?", "No"), ("Result", "Clear"), ("Status", "Not found")])
def test_values_under_another_heading_are_not_taken_for_yes(heading, cell):
    rows = [f"case,date,signal,{heading}", f"K,2026-03-02,threat_made,{cell}"]
    assert fault(*rows).column == "value"
    assert read(*rows, columns={"value": heading}, words={heading: {cell: "no"}}) == [("threat_made", "no")]
    assert read(*rows, columns={"value": ""}) == [("threat_made", "yes")]


def test_a_word_applies_only_where_the_signal_can_take_it():
    rows = ["case,date,signal,value", "K,2026-03-02,threat_made,2", "K,2026-03-02,hostile_messages,2"]
    assert read(*rows, words={"value": {"2": "no"}}) == [("threat_made", "no"), ("hostile_messages", "2")]


def test_an_incident_that_was_not_found_did_not_happen():
    rows = ["case,date,signal,value", "K,2026-03-02,Assault,Not found", "K,2026-03-09,Assault,Confirmed"]
    words = {"signal": {"Assault": f"incident={INCIDENT}"}, "value": {"Not found": "no", "Confirmed": "yes"}}
    assert read(*rows, words=words, shown=("line", "value")) == [(3, INCIDENT)]


def test_a_missing_value_is_no_report():
    rows = ["case,date,signal,value", *(f"K,2026-03-0{at},hostile_messages,{at}" for at in (1, 2, 3))]
    rows.append("L,2026-03-09,hostile_messages,999")
    assert fault(*rows).row == 5
    assert len(read(*rows, missing=["999"])) == 3
    assert len(read(*rows, trust=["value"])) == 4


def test_a_saved_mapping_gives_the_figures_of_the_tidy_file(run, tmp_path):
    (own := tmp_path / "own.csv").write_text(
        "Ref;When;What;Finding;Confidence\nK;02/03/2026;Threat;Confirmed;High\n"
        "K;09/03/2026;Gun;not found;Low\n"
    )
    (tidy := tmp_path / "tidy.csv").write_text(
        "case,date,signal,value,grade\nK,2026-03-02,threat_made,yes,1A\nK,2026-03-09,weapon_sought,no,3C\n"
    )
    columns = ["case=Ref", "date=When", "signal=What", "value=Finding", "grade=Confidence"]
    words = ["signal:Threat=threat_made", "signal:Gun=weapon_sought", "value:Confirmed=yes"]
    words += ["value:Not found=no", "grade:High=1A", "grade:Low=3C"]
    choices = [*(f"--column={each}" for each in columns), *(f"--word={each}" for each in words)]

    def figures(file, *more):
        finished = run(
            "assess", file, "--model=targeted-violence", "--as-of=2026-03-31", "--format=json", *more
        )
        return json.loads(finished.out)["cases"]

    saved = tmp_path / "ours.toml"
    assert figures(own, *choices, "--date-order=dmy", "--save-mapping", saved) == figures(tidy)
    assert figures(own, "--mapping", saved) == figures(tidy)
    assert ReadOptions.load(saved).name == "ours"


@pytest.mark.parametrize(
    "text", ["colums = {}", "words = 3", "[words]\ngrade = 'x'", "date_order = 'ymd'", "= ="]
)
def test_a_faulty_mapping_is_refused(tmp_path, text):
    (path := tmp_path / "ours.toml").write_text(text)
    with pytest.raises(InputError, match=r"ours\.toml"):
        ReadOptions.load(path)
