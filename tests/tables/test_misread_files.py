"""Ordinary files that invite a wrong figure: each is read rightly or refused with its rows."""

import io
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import casebayes
from casebayes.assessment.report.later_rows import later_rows_sentence
from casebayes.errors import InputError
from casebayes.evidence import read_reports
from casebayes.structure.stays import read_stays
from casebayes.tables import Column, ReadOptions, Upload, read_table
from casebayes.tables.workbook import _repacked

FILES = Path(__file__).parent / "misread"
MODEL = casebayes.load_model("targeted-violence")
HEADER = "case,date,signal,value"


def upload(*lines, encoding="utf-8"):
    return Upload("file", "\n".join(lines).encode(encoding))


def workbook(*rows, **settings):
    book = openpyxl.Workbook()
    for name, value in settings.items():
        setattr(book, name, value)
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return Upload("book", file.getvalue())


def reports(source, **options):
    return read_reports(source, MODEL, ReadOptions(**options)).frame


def refused(job, *arguments, **options):
    """The row of each fault, and the parameters offered."""
    with pytest.raises(InputError) as caught:
        job(*arguments, **options)
    faults = caught.value.faults
    return [fault.row for fault in faults], {
        each.parameter.name for fault in faults for each in fault.remedies
    }


@pytest.mark.parametrize(
    ("name", "rows", "remedies"),
    [
        ("placeholder-withdrawn.csv", [2, 3, 4, 5], {"missing", "trust"}),
        ("half-converted-dates.xlsx", [4, 5, 6], {"trust"}),
        ("rounded-references.csv", [2, 3, 4, 5, 6, 7], {"trust"}),
        ("uncalculated-formula.xlsx", [2, 3, 4], set()),
        ("arabic-windows.csv", [2, 2, 3, 3], {"encoding"}),
    ],
)
def test_reports_that_cannot_show_what_was_meant(name, rows, remedies):
    assert refused(reports, FILES / name) == (rows, remedies)


@pytest.mark.parametrize("code", ["1900-01-01", "01/01/1900"])
def test_a_placeholder_that_is_declared_is_blank(code):
    assert reports(FILES / "placeholder-withdrawn.csv", missing=[code])["withdrawn"].null_count() == 6


@pytest.mark.parametrize("day", ["1970-01-01", "1899-12-30", "0000-00-00", "9999-12-31", "1980-01-01"])
def test_other_placeholders(day):
    file = upload(f"{HEADER},withdrawn", f"K,2026-03-02,threat_made,yes,{day}")
    assert refused(reports, file)[0] == [2]
    assert reports(file, missing=[day])["withdrawn"].to_list() == [None]


@pytest.mark.parametrize(
    ("day", "signal", "is_refused"),
    [
        ("2016-03-20", "weapon_acquired,yes", True),
        ("1926-03-20", "weapon_acquired,yes", True),
        ("0226-03-20", "weapon_acquired,yes", True),
        ("2024-03-20", "weapon_acquired,yes", False),
        ("2013-09-01", "weapon_acquired,yes", False),
        ("2016-03-20", f"incident,{MODEL.incident_states[0]}", False),
    ],
)
def test_a_year_far_before_the_rest(day, signal, is_refused):
    file = upload(HEADER, *(f"K,2026-03-0{at},threat_made,yes" for at in (2, 4, 9)), f"K,{day},{signal}")
    if is_refused:
        assert refused(reports, file)[0] == [5]
    if day > "1900":
        assert len(reports(file, trust=["date"] * is_refused)) == 4


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026/03/04 3:08:44 PM GMT+1", "2026/03/04 8:00:10 PM GMT+5:30", "04MAR2026:09:30:00"),
        *("04-MAR-26 09.30.00.000000 AM", "2026 Mar 04 09:30:00 AM", "2026-03-04-09.30.00.000000"),
        *("Mar  4 2026  9:30:00:000AM", "Wed Mar 04 09:30:00 GMT 2026", "20260304T093000Z"),
        *("Wed Mar 04 2026 09:30:00 GMT+0100 (Central European Standard Time)", "2026-03-04 09:30:00+01"),
        *("2026-03-04T09:30+01:00[Europe/Paris]", "4 March 2026 at 9:30\u202fp.m.", "46085", "46085.4"),
    ],
)
@pytest.mark.parametrize("copies", [1, 300])
def test_timestamps_and_serial_numbers(column, spelling, copies):
    assert set(column("date", "case,date\n" + f'a,"{spelling}"\n' * copies)) == {date(2026, 3, 4)}


def test_serial_numbers_follow_a_workbooks_calendar(column):
    rows = [("case", "date"), ("a", 44623)]
    assert column("date", workbook(*rows, epoch=datetime.fromisoformat("1904-01-01"))) == [date(2026, 3, 4)]


def test_dates_of_two_kinds_that_were_not_swapped(column):
    rows = [("case", "date"), ("a", "16/02/2026"), ("a", date(2026, 3, 9)), ("a", date(2026, 3, 19))]
    assert column("date", workbook(*rows))[1] == date(2026, 3, 9)


def test_a_short_year_of_birth_is_in_the_past():
    table = read_table(upload("born", "12/03/65", "23/03/05"), [Column("born", "date", role="birth")])
    assert table.frame["born"].to_list() == [date(1965, 3, 12), date(2005, 3, 23)]


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("16:40", "09:05"),
        ("1:05 PM", "12:40 PM"),
        ("09:00 GMT-5", "11:00 GMT+1"),
        ("9:00:00.5", "9:00:00.25"),
    ],
)
def test_times_of_day_order_overrides(later, earlier):
    rows = [f"K,2026-03-24 {later},override,preparation", f"K,2026-03-24 {earlier},override,settled"]
    files = [upload(HEADER, *rows), upload(HEADER, *rows[::-1]), upload(HEADER, rows[0])]
    risks = [casebayes.assess(file, MODEL, as_of="2026-03-31")["K"].risk for file in files]
    assert risks[0] == risks[1] == pytest.approx(risks[2], rel=0.05)


def test_times_of_day_order_states():
    rows = ["a,2026-03-09 16:00,high", "a,2026-03-09 09:00,medium", "a,2026-03-02 10:00,low"]
    assert read_stays(upload("case,date,state", *rows), None, None).states == ["low", "medium", "high"]


def test_one_stray_date_does_not_stretch_follow_up():
    rows = [f"c{at},2021-0{month}-01,{state}" for at in range(9) for month, state in enumerate("abcde", 1)]
    file = upload("case,date,state", *rows, "c0,2024-06-01,a")
    assert refused(read_stays, file, None, None) == ([47], {"as_of"})
    assert read_stays(file, date(2021, 6, 1), None).cases == 9


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#BUSY!"])
def test_a_newer_error_spoils_only_its_cell(column, error):
    def saved(place):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["case", "value", "note"])
            sheet.write_row(1, 0, ["a", "x", "y"])
            sheet.write_formula(1, place, "=A9:A12", value="#N/A")
        with zipfile.ZipFile(file) as archive:
            part = "xl/worksheets/sheet1.xml"
            return _repacked(archive, {part: archive.read(part).decode().replace("#N/A", error)})

    assert column("value", saved(2)) == ["x"]
    assert refused(column, "value", saved(1))[0] == [2]


@pytest.mark.parametrize("cell", ["#WERT!", "#¡VALOR!", "########", "Err:502", "1,23457E+11", "03-Mar"])
def test_damaged_references(cell):
    assert refused(reports, upload(HEADER, f'"{cell}",2026-03-02,opened,'))[0] == [2]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Иванов", "cp1251"),
        ("Παππάς", "cp1253"),
        ("Wałęsa", "cp1250"),
        ("Dvořák", "cp1250"),
        ("Müller", "mac_roman"),
    ],
)
def test_garbled_text_asks_for_the_encoding(name, encoding):
    file = upload(HEADER, *["K,2026-03-02,opened,"] * 400, f"{name},2026-03-02,opened,", encoding=encoding)
    assert refused(reports, file) == ([402], {"encoding"})
    assert reports(file, encoding=encoding)["case"][-1] == name


def audit(name, missing=(), trust=(), **settings):
    source = FILES / name if isinstance(name, str) else name
    return casebayes.audit(source, **settings, options=ReadOptions(missing=missing, trust=trust)).to_dict()


def test_a_code_among_the_scores_is_asked_about():
    named = {"score": "total", "outcome": "reoffended"}
    assert refused(audit, "missing-code.csv", **named) == (list(range(2, 10)), {"missing", "trust"})
    assert audit("missing-code.csv", ["999"], **named)["auc"] == pytest.approx(0.9278, abs=1e-4)
    assert audit("missing-code.csv", trust=["total"], **named)["auc"] == pytest.approx(0.815, abs=1e-3)


@pytest.mark.parametrize(
    ("scores", "code", "is_asked"),
    [((0, 5, 20), -9, True), ((1, 5, 10), -1, True), ((0, 2, 9), -1, False), ((20, 60, 90), 99, False)],
)
def test_only_a_code_outside_the_scale_is_asked_about(scores, code, is_asked):
    file = upload("s,o", *(f"{score},{at % 2}" for at, score in enumerate((*scores, code))))
    if is_asked:
        assert refused(audit, file, score="s", outcome="o")[0] == [5]
    else:
        assert audit(file, score="s", outcome="o")["auc"] is not None


def test_words_for_a_missing_value():
    assert audit("missing-dot.csv", score="score", outcome="harm")["auc"] == pytest.approx(0.9348, abs=1e-4)
    assert (
        audit("na-rating.csv", score="rating", outcome="harm", levels=["Low", "Medium", "High"])["auc"]
        == 0.65625
    )
    groups = audit("na-group.csv", score="score", outcome="harm", threshold=5, group="area")["groups"]
    assert list(groups) == ["North", "South"]


def test_a_column_given_twice_alike():
    assert audit("repeated-column.csv", score="decile", outcome="harm")["auc"] == 0.75


COUNTS = [Column("group", blank_ok=True), Column("had", "number"), Column("of", "number")]
GROUPS = ["group,had,of", "Low,10,610", "Medium,30,330", "High,40,140"]


@pytest.mark.parametrize(
    "extra",
    [
        ["Total sample,80,1080"],
        ['TOTAL:,80,"1,080"'],
        ["North total,80,1080", "Grand Total,80,1080"],
        GROUPS[:1],
    ],
)
def test_rows_that_are_not_data_are_dropped(extra):
    assert read_table(upload(*GROUPS, *extra), COUNTS).frame["of"].sum() == 1080


@pytest.mark.parametrize("extra", ["Total,81,1080", "Gesamt,80,1080", ",80,1080", "Average,26.7,360"])
def test_rows_that_may_not_be_data_are_refused(extra):
    assert refused(read_table, upload(*GROUPS, extra), COUNTS) == ([5], {"trust"})
    assert len(read_table(upload(*GROUPS, extra), COUNTS, ReadOptions(trust=["rows"])).frame) == 4


def test_a_count_under_the_reports_is_not_a_report():
    assert (
        len(reports(upload(HEADER, "K,2026-03-02,opened,", "K,2026-03-03,threat_made,yes", "Total,,,2"))) == 2
    )


def test_a_surveys_extra_headers():
    columns = [Column("Referred"), Column("Outcome")]
    assert read_table(FILES / "survey-headers.csv", columns).lines.to_list() == [4, 5, 6, 7, 8]
    lines = (FILES / "survey-headers.csv").read_text().splitlines()
    assert refused(read_table, upload(*lines[:2], *lines[3:]), columns)[0] == [2]


def test_a_frame_is_not_second_guessed():
    frame = pl.DataFrame({"case": ["K"], "date": [date(1970, 1, 1)], "signal": ["opened"], "value": [None]})
    assert len(reports(frame)) == 1


@pytest.mark.parametrize("as_of", ["2026-03-31", None])
def test_a_year_mistyped_into_the_future(as_of):
    assert refused(casebayes.assess, FILES / "mistyped-year.csv", MODEL, as_of=as_of)[0] == [3, 4]
    assert refused(casebayes.fit, FILES / "mistyped-year.csv", MODEL, as_of=as_of)[0] == [3, 4]


def test_later_rows_are_counted_and_plans_are_not(run, tmp_path, examples):
    rows = [
        "K,2026-03-02,opened,",
        "K,2026-04-02,seen_nearby,yes",
        "K,2062-01-01,circumstance:hearing,start",
    ]
    (path := tmp_path / "reports.csv").write_bytes(upload(HEADER, *rows).data)
    assert casebayes.assess(path, examples / "lives.toml", as_of="2026-04-02").later_rows == 0
    command = ("assess", path, "--model", examples / "lives.toml", "--as-of", "2026-03-31")
    assert run(*command, "--format", "json").json["later_rows"] == 1
    assert "1 row" in run(*command).out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["explain", "allocate", "fit", "compare", "backtest", "learn"])
def test_every_result_counts_the_later_rows(name):
    day = date(2025, 9, 1)
    rows = [(f"c{at}", date(2025, 1, 1), "opened", "") for at in range(6)]
    rows += [(f"c{at}", date(2025, 2 + at, 3), "threat_made", "yes") for at in range(6)]
    rows += [(case, date(2025, 10, 1), "threat_made", "yes") for case in ("c0", "c0", "c1")]
    log = pl.DataFrame(rows, HEADER.split(","), orient="row")
    result = {
        "explain": lambda: casebayes.assess(log, MODEL, as_of=day).explain("c0"),
        "allocate": lambda: casebayes.allocate(casebayes.assess(log, MODEL, as_of=day), "targeted-violence"),
        "fit": lambda: casebayes.fit(log, MODEL, as_of=day, learn=["stays"], max_steps=2),
        "compare": lambda: casebayes.compare(log, [MODEL, MODEL], as_of=day, as_given=True),
        "backtest": lambda: casebayes.backtest(log, MODEL, as_of=day),
        "learn": lambda: casebayes.learn(log, incident=["threat_made"], as_of=day),
    }[name]()
    count = 2 if name == "explain" else 3
    assert result.to_dict()["later_rows"] == count
    assert result.to_document().blocks[0].text == later_rows_sentence(count, day)


def test_a_plan_does_not_stretch_follow_up():
    rows = ["K,2025-01-01,opened,", "K,2025-06-01,threat_made,yes", "K,2025-09-01,circumstance:custody,start"]
    assert casebayes.backtest(upload(HEADER, *rows), MODEL, horizon=10).as_of == date(2025, 6, 1)


def test_one_stray_date_does_not_stretch_a_fit():
    rows = [f"c{at},2025-0{month}-01,threat_made,no" for at in range(9) for month in range(1, 6)]
    file = upload(HEADER, *rows, "c0,2026-05-01,threat_made,no")
    assert refused(casebayes.fit, file, MODEL) == ([47], {"as_of"})


def test_a_case_opened_and_closed_on_one_day_is_learned_from(run, tmp_path):
    files = (
        FILES / "same-day-cases.csv",
        "--model",
        FILES / "same-day-cases.toml",
        "--out",
        tmp_path / "m.toml",
    )
    assert run("fit", *files, "--max-likelihood", "--hold", "stays").status == 0
    assert casebayes.load_model(tmp_path / "m.toml").signals["threat"].given["default"] == pytest.approx(
        0.5, abs=1e-3
    )


def test_a_step_that_may_be_skipped_keeps_its_own_chances(run):
    command = ("stages", FILES / "blank-step.csv", "--weight", "n")
    [stage] = [
        one
        for one in run(*command, "--format", "json").json["stages"]
        if one["situations"] == [{"Site": "public"}]
    ]
    assert stage["probabilities"]["Guard=yes"] == pytest.approx(0.387, abs=1e-3)
    assert sum(stage["probabilities"].values()) == pytest.approx(1)
    assert "Guard “yes” 39%" in " ".join(run(*command).out.split())
