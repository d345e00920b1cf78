import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.reporting.reading import flowing, pdf_text

EXAMPLE = ("caseload.csv", "--model", "vehicle-attack", "--as-of", "2026-06-30")


@pytest.fixture(autouse=True)
def example(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    assert run("example").status == 0
    return tmp_path / "caseload.csv"


@pytest.fixture
def impossible(example):
    rows = [
        "Yew,2026-06-01,opened,,,,",
        "Yew,2026-06-08,task:get_vehicle,yes,,,",
        "Yew,2026-06-09,task:get_vehicle,no,,,",
    ]
    frame = pl.read_csv((example.read_text() + "\n".join(rows)).encode())
    frame.with_columns(credibility=pl.when(case="Yew").then(1)).write_csv(example)


def test_json_matches_the_worked_example(run, examples):
    finished = run(
        "assess",
        examples / "worked.csv",
        "--model",
        examples / "worked.toml",
        *EXAMPLE[3:],
        "--format",
        "json",
    )
    expected = json.loads((examples / "worked.expected.json").read_text())
    found = {case["case"]: case for case in finished.json["cases"]}
    assert len(found) == len(expected)
    for case in expected:
        for key in case.keys() & {"risk", "states", "regimes", "log_likelihood"}:
            assert found[case["case"]][key] == pytest.approx(case[key], rel=1e-9)


def test_the_table_fits_80_columns_with_the_highest_risk_first_and_closed_cases_last(run):
    finished = run("assess", *EXAMPLE, "--yardstick", "UK")
    listed = re.findall(r"^([A-Z][a-z]+) +(?:under )?[0-9,]+ +×", finished.out, re.MULTILINE)
    assert finished.status == 0
    assert max(map(len, finished.out.splitlines())) <= 80
    assert (len(listed), listed[0], listed[-1]) == (12, "Alder", "Willow")
    assert "illustrative" in finished.out


def test_risk_without_is_the_risk_once_that_line_is_deleted(run, example):
    report = run("explain", *EXAMPLE, "--case", "Alder", "--format", "json").json["reports"][-1]
    lines = example.read_text().splitlines()
    assert "vehicle_hired" in lines.pop(report["row"] - 1)
    example.write_text("\n".join(lines))
    after = run("explain", *EXAMPLE, "--case", "Alder", "--format", "json").json
    assert after["risk"] == pytest.approx(report["risk_without"], rel=1e-9)


def test_options_reach_the_explanation(run):
    options = ("--since", "2026-03-01", "--horizon", "30", "--known-at", "2026-06-10", "--yardstick", "us")
    shown = flowing(run("explain", *EXAMPLE, "--case", "Alder", *options).out)
    assert "On 1 Mar 2026 the risk within 30 days" in shown
    assert "as known on 10 Jun 2026" in shown
    assert "US yardstick" not in shown  # no soothing words beside a red flag
    assert "US yardstick" in flowing(run("explain", *EXAMPLE, "--case", "Cedar", *options).out)
    assert "Hired a vehicle" not in shown


def test_reading_options_reach_the_reader(run):
    Path("own.csv").write_text("Ref,date,signal,value\n007,03/04/2026,threat_made,Y\n")
    own = ("own.csv", *EXAMPLE[1:], "--column", "case=Ref")
    assert "--date-order" in run("assess", *own).err
    assert "4 Mar 2026" in run("explain", *own, "--case", "007", "--date-order", "mdy").out


@pytest.mark.usefixtures("impossible")
def test_a_case_with_no_result_gives_status_1_and_spares_the_others(run):
    table, written = run("assess", *EXAMPLE), run("assess", *EXAMPLE, "--out", "out.csv")
    assert (table.status, written.status) == (1, 1)
    assert "Alder" in table.out
    assert "Yew" in table.out.partition("1 case with no result")[2]
    assert "1 of 13" in written.err
    assert pl.read_csv("out.csv")["risk"].count() == 12
    explained = run("explain", *EXAMPLE, "--case", "Yew", "--format", "json")
    assert (explained.status, set(explained.json)) == (1, {"case", "error"})
    assert run("explain", *EXAMPLE, "--case", "Yew").status == 1


@pytest.mark.parametrize(
    ("name", "read"), [("o.csv", pl.read_csv), ("o.XLSX", pl.read_excel), ("o.parquet", pl.read_parquet)]
)
def test_out_writes_the_same_figures_as_json(run, name, read):
    cases = run("assess", *EXAMPLE, "--out", name, "--format", "json").json["cases"]
    assert read(name)["risk"].to_list() == pytest.approx([case["risk"] for case in cases])
    assert read(name).select("horizon", "illustrative").unique().rows() == [(90, True)]


def test_a_caseload_can_be_written_as_a_report(run):
    assert run("assess", *EXAMPLE, "--out", "all.pdf").status == 0
    assert "override contradicted" in flowing(pdf_text(Path("all.pdf").read_bytes()))


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_out_never_overwrites_the_input(run, example, link):
    before, out = example.read_bytes(), Path("link.csv") if link else example
    if link:
        link(out, example)
    finished = run("assess", *EXAMPLE, "--out", out)
    assert (finished.status, example.read_bytes()) == (2, before)
    assert "would overwrite" in finished.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("assess", "missing.csv", *EXAMPLE[1:]), "missing.csv"),
        (("assess", *EXAMPLE, "--horizon", "0"), "horizon"),
        (("assess", *EXAMPLE, "--known-at", "soon"), "'soon'"),
        (("assess", *EXAMPLE, "--out", "out.docx"), ".xlsx"),
        (("explain", *EXAMPLE, "--case", "Aldr"), "Alder"),
        (("explain", *EXAMPLE, "--case", "Alder", "--out", "report.csv"), ".html"),
        (("example", "nowhere/cases.csv"), "nowhere"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, cause):
    finished = run(*arguments)
    assert (finished.status, finished.out) == (2, "")
    assert cause in finished.err


def test_the_example_does_not_replace_a_file_that_was_edited(run, example):
    assert run("example").status == 0
    example.write_text("mine")
    assert (run("example").status, example.read_text()) == (2, "mine")


def test_the_terminal_loads_no_drawing_library():
    script = (
        "import atexit, sys; from casebayes.cli import main;"
        "atexit.register(lambda: print(sys.modules.keys() & {'vl_convert', 'typst', 'jinja2'})); main()"
    )
    command = [sys.executable, "-c", script, "explain", *EXAMPLE, "--case", "Alder"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split()[-1] == b"set()"
