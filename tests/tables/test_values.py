from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebayes.errors import InputError
from casebayes.tables import parse_booleans, raise_faults
from casebayes.tables.cells import FEW


def file(heading, *cells, separator=";", copies=1):
    return "".join(
        f'{case}{separator}"{cell}"\n'
        for case, cell in [("case", heading), *(("a", cell) for cell in cells * copies)]
    )


@pytest.fixture(params=[1, FEW + 1], ids=["few", "many"])
def copies(request):
    """Short and long columns take different routes."""
    return request.param


def test_spellings_of_a_date(column, copies):
    spellings = (
        *("2026-03-04", "2026/3/4", "2026.03.04", "20260304", " 2026-03-04 ", "2026-03-04T23:59:59.5-08:00"),
        *("2026-03-04 00:00:00", "2026-03-04T01:00Z", "4 Mar 2026", "04-MAR-26", "4th March, 2026"),
        *("March 4, 2026 9:30 pm", "Wednesday, 4 March 2026", "04Mar2026", "Wed, 04 Mar 2026 10:00:00 GMT"),
    )
    assert set(column("date", file("date", *spellings, copies=copies))) == {date(2026, 3, 4)}


@pytest.mark.parametrize(
    "cell",
    [
        "2026-02-30",
        "1899-12-31",
        "2200-01-01",
        "March 2026",
        "4 Mar",
        "24170",
        "2026-03-04 25:00",
        "13/13/2026",
    ],
)
def test_what_is_no_date_is_refused(refusal, cell):
    [fault] = refusal(file("date", "2026-01-01", cell)).faults
    assert fault.where == "row 3, date"
    assert cell in fault.problem


def test_the_column_settles_the_order(column, copies):
    assert column("date", file("date", "03/04/2026 10:00", "13/04/2026", copies=copies))[0] == date(
        2026, 4, 3
    )
    assert column("date", file("date", "3/4/26", "4/13/26", copies=copies))[0] == date(2026, 3, 4)
    assert column("date", file("date", "3.3.2026", copies=copies))[0] == date(2026, 3, 3)


def test_another_column_settles_the_order(column):
    assert column("date", "case,date,withdrawn\na,03/04/2026,04/23/2026\n") == [date(2026, 3, 4)]


@pytest.mark.parametrize(
    "cells", [("03/04/2026", "2026-04-23"), ("13/04/2026", "04/13/2026"), ("26/01/05", "26/06/23")]
)
def test_an_open_order_is_refused(refusal, cells):
    message = str(refusal(file("date", *cells)))
    assert "date_order" in message
    assert f"'{cells[0]}' (row 2, date)" in message


def test_a_stated_order_is_held_to(column, refusal):
    assert column("date", file("date", "03/04/2026"), date_order="mdy") == [date(2026, 3, 4)]
    assert "other way round" in str(refusal(file("date", "13/04/2026"), date_order="mdy"))


@settings(max_examples=60)
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2068, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d %b %Y", "%Y%m%d"]),
)
def test_dates_are_right_or_refused(column, days, spelling):
    try:
        outcome = column("date", file("date", *(day.strftime(spelling) for day in days)))
    except InputError as error:
        outcome = str(error)
    assert outcome == days or "date_order" in outcome


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (("0.5", ".5", "5e-1", "+1", "−2", " 3 ", "１２"), [0.5, 0.5, 0.5, 1, -2, 3, 12]),
        (("0,5", "1,234", "1.234", "1.234,5", "1\u202f234,5"), [0.5, 1.234, 1234, 1234.5, 1234.5]),
        (("0.5", "1,234", "1.234", "1,234.5", "1'234.5"), [0.5, 1234, 1.234, 1234.5, 1234.5]),
        (("1,234,567", "1,234"), [1234567, 1234]),
        (("0,123", "1,234"), [0.123, 1.234]),
        (("7%", "12,5 %"), [0.07, 0.125]),
        (("", "NA", "n/a", "1"), [None, None, None, 1]),
    ],
)
def test_spellings_of_numbers(column, copies, cells, numbers):
    assert column("credibility", file("credibility", *cells, copies=copies)) == numbers * copies


@pytest.mark.parametrize(
    "cell", ["NaN", "inf", "-Infinity", "1e999", "about 5", "1,2,3", "1 2", "1_0", "#DIV/0!", "%"]
)
def test_what_is_no_number_is_refused(refusal, cell):
    [fault] = refusal(file("credibility", "1", cell)).faults
    assert fault.row == 3
    assert cell in fault.problem


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(("1.234",), ";"), (("1,234",), ";"), (("1,234",), ","), (("1.234", "0,5", "0.5"), ",")],
)
def test_an_open_decimal_mark_is_refused(refusal, column, cells, separator):
    text = file("credibility", *cells, separator=separator)
    assert "row 2, credibility" in str(refusal(text))
    assert "with decimal" in str(refusal(text))
    assert column("credibility", text, decimal=cells[0][1])[0] == 1.234
    assert column("credibility", text, decimal=".,".replace(cells[0][1], ""))[0] == 1234


def test_commas_between_cells_imply_a_decimal_point(column):
    assert column("credibility", "case,credibility\na,1.234\n") == [1.234]


def test_a_mixed_column_follows_the_file(read):
    table = read("case;value;credibility\na;1.234;0,5\na;yes;\na;nan;\na;;\n")
    assert table.numbers(table.frame["value"]).to_list() == [1234, None, None, None]
    table = read("case;value\na;1,234\na;2,5\n")
    assert table.numbers(table.frame["value"].head(1)).to_list() == [1.234]
    table = read("case;value\na;yes\na;1,234\n")
    with pytest.raises(InputError, match=r"row 3, value.*with decimal"):
        table.numbers(table.frame["value"].unique())


def test_booleans(column, refusal, copies):
    assert (
        column("urgent", file("urgent", "Y", "no", " TRUE", "0", "", copies=copies))
        == [True, False, True, False, None] * copies
    )
    assert "'maybe' is not yes or no" in str(refusal(file("urgent", "maybe", copies=copies)))
    assert parse_booleans(pl.Series([1.0, 0.0, 2.0] * copies)).to_list() == [True, False, None] * copies


def test_text_is_tidied_but_not_interpreted(column, refusal, copies):
    cells = ("007", "NA", " a\xa0b ", "e\u0301", "#1", " ")
    assert (
        column("value", file("value", *cells, copies=copies))
        == ["007", "NA", "a b", "é", "#1", None] * copies
    )
    assert "spreadsheet error #REF!" in str(refusal(file("value", "#REF!", copies=copies)))


def test_faults_come_in_row_order_and_the_rest_are_counted(refusal):
    error = refusal("case,date,credibility\n" + "a,x,1\n,2026-01-01,1\na,2026-01-01,x\n" * 500)
    assert [fault.row for fault in error.faults] == list(range(2, 1002))
    assert str(error.faults[1]) == "row 3, case: is blank"
    assert str(error).endswith("and 1,495 more")


def test_raise_faults():
    rows = pl.DataFrame({"line": [9, 4], "signal": ["x", "y"]})
    raise_faults("Bad.", rows.clear(), str)
    with pytest.raises(InputError, match=r"Bad.\n  row 4, signal: y\?\n  row 9, signal: x\?"):
        raise_faults("Bad.", rows, lambda row: row["signal"] + "?", "signal")
