import io
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter

from casebayes.tables import Upload, limits, preview_table


def workbook(*, change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_cells_of_every_type(read):
    rows = [
        [],
        [None, "Caseload"],
        [None, "Case", "Date", "Value", "Credibility", "Urgent"],
        [None, "007", date(2026, 3, 4), True, 0.123456789012345, False],
        [],
        [None, 7.0, datetime.fromisoformat("2026-03-04 23:59"), "0.50", 1e-12, "Y"],
        [None, 123456789012, "4 Mar 2026", 2.5, "50%", 1],
    ]
    day = date(2026, 3, 4)
    assert read(workbook(a=rows)).frame.drop("withdrawn").rows() == [
        (4, "007", day, "true", 0.123456789012345, False),
        (6, "7", day, "0.50", 1e-12, True),
        (7, "123456789012", day, "2.5", 0.5, True),
    ]


def test_a_number_cell_is_never_ambiguous(column):
    data = workbook(a=[["case", "credibility"], ["a", 1.234], ["b", "0,5"], ["c", "2.500"]])
    assert column("credibility", data) == column("credibility", data, decimal=",") == [1.234, 0.5, 2500]


@pytest.mark.parametrize("margin", [[], [None, None]])
@pytest.mark.parametrize(
    ("cell", "problem"), [("#N/A", "spreadsheet error #N/A"), ("=1+1", "no saved result")]
)
@pytest.mark.parametrize("heading", ["value", "credibility", "withdrawn"])
def test_an_error_cell_is_not_a_blank(refusal, margin, cell, problem, heading):
    rows = [["case", heading, "note"], ["a", None, "#REF!"], ["b", cell]]
    [fault] = refusal(workbook(a=[margin + row for row in rows])).faults
    assert fault.where == f"row 3, {heading}"
    assert problem in fault.problem


def test_formulas_give_their_saved_results(column, refusal):
    def saved(result):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_blank("A1", None, book.add_format({"bold": True}))
            sheet.write_row("B1", ["case", "credibility"])
            sheet.write("B2", "a")
            sheet.write_formula("C2", "=1/D2", value=result)
        return file.getvalue()

    assert column("credibility", saved(0.5)) == [0.5]
    assert "row 2, credibility: holds the spreadsheet error #DIV/0!" in str(refusal(saved("#DIV/0!")))


def test_a_cell_merged_downwards_belongs_to_each_row(column):
    rows = [["case", "value"], ["a", "x"], [None, "y"], ["b", "z"]]
    assert column("case", workbook(a=rows, change=lambda book: book["a"].merge_cells("A2:A3"))) == [
        "a",
        "a",
        "b",
    ]


def test_the_sheet_is_found_by_its_headings(column, refusal, wanted):
    sheets = {"Notes": [["Read me"]], "Empty": [], "March": [["case"], ["m"]]}
    assert column("case", workbook(**sheets)) == ["m"]
    sheets["April"] = [["case"], ["a"]]
    assert "'March', 'April'. Choose one with sheet" in str(refusal(workbook(**sheets)))
    assert column("case", workbook(**sheets), sheet="april") == ["a"]
    assert "did you mean 'April'?" in str(refusal(workbook(**sheets), sheet="Aprl"))
    hidden = workbook(**sheets, change=lambda book: setattr(book["March"], "sheet_state", "hidden"))
    assert column("case", hidden) == ["a"]
    assert preview_table(Upload("f", hidden), wanted).sheets == ("Notes", "Empty", "April")


def test_preview_shows_a_date_cell_as_a_date():
    data = workbook(a=[["Who", "When"], [7, date(2026, 3, 4)]])
    assert preview_table(Upload("f", data)).rows == (("7", "2026-03-04"),)


@pytest.mark.parametrize("address", ["XFD1048576", "ZZ1000000"])
def test_a_far_flung_cell_is_refused_before_loading(refusal, address):
    data = workbook(a=[["case"], ["a"]], change=lambda book: book["a"].__setitem__(address, 1))
    assert "too large" in str(refusal(data))


def test_a_workbook_that_unpacks_hugely_is_refused(refusal, monkeypatch):
    data = workbook(a=[["case"], ["a" * 30_000]])
    monkeypatch.setattr(limits, "UNPACKED_XLSX_BYTES", 2 * len(data))
    assert "bytes when unpacked" in str(refusal(data))


def test_empty_and_truncated_workbooks(refusal, read):
    assert "is empty" in str(refusal(workbook(a=[])))
    assert "damaged" in str(refusal(workbook(a=[["case"]])[:-200]))
    assert read(workbook(a=[["case", "date"]])).frame.is_empty()
