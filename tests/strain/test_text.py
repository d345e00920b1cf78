"""Markup, formulas, Graphviz and Typst syntax and other scripts stay text in everything that is written."""

import re
import shlex
import tomllib
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
import tomlkit

from casebayes.tables import Column, read_table
from tests.reporting.reading import pdf_text

# Free of the marks that a name may not hold.
SYNTAX = "<u>[b]#$*_\\N\"'{&Жλ"
FORMULA = "=1+"
CASE = f"{FORMULA}c{SYNTAX}"


def marked(tag):
    return f"{FORMULA}{tag}{SYNTAX}"


def with_marked_text(file, sections):
    data = tomllib.loads(file.read_text()) | {"name": marked("N"), "description": marked("D")}
    for section, tag in sections.items():
        for number, part in enumerate(data.get(section, {}).values()):
            part.update(label=marked(f"{tag}{number}"), description=marked("D"), source=marked("F"))
    return data


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "400")
    model = with_marked_text(
        examples / "worked.toml", {"states": "S", "tasks": "T", "signals": "G", "regimes": "R"}
    )
    model["weights"] = {"stays": 10, "next": 10}
    policy = with_marked_text(examples / "worked.policy.toml", {"options": "O"})
    policy["enquiries"] = {"ask": {"signal": "motivation", "label": marked("E")}}
    reports = pl.read_csv(examples / "worked.csv", infer_schema=False)
    reports = reports.with_columns(pl.col("case").replace("watched-quiet", CASE), area=pl.lit(marked("A")))

    def renamed(text):
        return text.replace("preparing", f"p{SYNTAX}")

    for name, data in {"model": model, "policy": policy}.items():
        Path(f"{name}.toml").write_text(tomlkit.dumps(_with_keys(data, renamed)), encoding="utf-8")
    reports.with_columns(
        pl.col("signal", "value").str.replace("preparing", f"p{SYNTAX}", literal=True)
    ).write_csv("reports.csv")
    people = {marked("H"): [1, 2, 3, 2] * 2, "harm": [0, 0, 1, 1] * 2, "group": [marked("P")] * 4 + ["Q"] * 4}
    pl.DataFrame(people).write_csv("people.csv")


def _with_keys(data, change):
    return (
        {change(key): _with_keys(item, change) for key, item in data.items()}
        if isinstance(data, dict)
        else data
    )


REPORTS = "reports.csv --model model.toml --as-of 2026-06-30"
ONE = f"{REPORTS} --case {shlex.quote(CASE)}"
# Each command, and the tags of the texts that it must show.
SHOWN = {
    f"assess {REPORTS}": "c N S0",
    f"explain {ONE}": "c N S0 T0 G1 R0",
    f"doubt {ONE} --policy policy.toml --draws 100": "c N O0",
    f"advise {ONE} --policy policy.toml": "c O1 E",
    f"allocate {REPORTS} --policy policy.toml --pin {shlex.quote(f'silent=support:{marked(1)}')}": "c O1 1",
    f"landscape {REPORTS} --areas reports.csv": "A S0",
    "model card model.toml --cases 0": "N D F S0",
    "stress --model model.toml --cases 100 --days 7 --level 0.5": "N G0",
    f"audit people.csv --score {shlex.quote(marked('H'))} --outcome harm --group group": "H P",
    "risk-groups people.csv --group group --outcome harm": "P",
    "stages people.csv": "H P",
}


def assert_shows(text, tags):
    # Typesetting may break a line at any of these marks.
    text = re.sub(r"\s", "", text)
    assert [tag for tag in tags.split() if marked(tag) not in text] == []


@pytest.mark.parametrize("command", SHOWN, ids=lambda command: command.split()[0])
def test_in_the_terminal_html_and_pdf(run, command):
    arguments, tags = shlex.split(command), SHOWN[command]
    finished = run(*arguments)
    assert_shows(finished.out + finished.err * (finished.status == 2), tags)
    run(*arguments, "--out", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert "<u>" not in page
    assert_shows(unescape(page), tags)
    for drawing in re.findall(r"<svg.*?</svg>", page, re.DOTALL):
        drawn = "".join(ElementTree.fromstring(drawing).itertext()).replace(" ", "")
        # A long label may be cut short, but not changed.
        for label in drawn.split("<u>")[1:]:
            assert SYNTAX.startswith(f"<u>{label}"[: len(SYNTAX)].partition("…")[0])
    run(*arguments, "--out", "report.pdf")
    assert_shows(pdf_text(Path("report.pdf").read_bytes()), tags)


def test_in_a_graph(run):
    assert_shows("".join(ElementTree.fromstring(run("model", "graph", "model.toml").out).itertext()), "S1 S2")


@pytest.mark.parametrize("command", [f"assess {REPORTS}", f"allocate {REPORTS} --policy policy.toml"])
def test_in_spreadsheets(run, command):
    for name in ("table.csv", "table.xlsx"):
        run(*command.split(), "--out", name)
        assert CASE in read_table(name, [Column("case", "text")]).frame["case"]
    cells = [cell for row in openpyxl.load_workbook("table.xlsx").active for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert not any(cell.str.starts_with("=").any() for cell in pl.read_csv("table.csv", infer_schema=False))
