import csv
import io
from datetime import date

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebayes.errors import InputError
from casebayes.tables import Upload, table_bytes, write_table

FORMATS = ["csv", "tsv", "xlsx", "parquet", "jsonl"]
FORMULAS = ["=A1", "+A1", "-A1", "@A1", "-5+A1", "{=A1}", '="007"']
AWKWARD = [
    *FORMULAS,
    "-5",
    "'=A1",
    "''-5",
    "'a",
    "007",
    "1.0",
    'a,\n"b"\t;',
    "a\rb",
    "NA",
    "_x0041_",
    "<r>&</r>",
    "é乘",
]


@pytest.mark.parametrize("ending", FORMATS)
def test_what_is_written_reads_back(read, tmp_path, ending):
    frame = pl.DataFrame({"case": AWKWARD}).with_columns(
        date=date(2026, 3, 4),
        value=pl.lit(None, pl.String),
        credibility=pl.Series([1.234] * (len(AWKWARD) - 3) + [-1e-12, 0.123456789012345, None]),
        withdrawn=date(1900, 1, 1),
        urgent=True,
    )
    write_table(frame, path := tmp_path / f"out.{ending.upper()}")
    assert read(path).frame.drop("line").rows() == frame.rows()
    assert list(tmp_path.iterdir()) == [path]


@settings(max_examples=60)
@given(
    st.lists(st.text("='+-@\"5a,;\t\n ").map(str.strip).filter(bool), max_size=5),
    st.sampled_from(["csv", "tsv"]),
)
def test_any_text_reads_back(column, names, format):
    data = table_bytes(pl.DataFrame({"case": names}, {"case": pl.String}), format)
    assert column("case", Upload(f"out.{format}", data)) == names


def test_csv_holds_no_live_formula():
    frame = pl.DataFrame({"=x": [*FORMULAS[:5], "\t=A1"], "list": [["=A1", "b"]] * 6, "number": -5})
    rows = list(
        csv.reader(
            io.StringIO(table_bytes(frame.with_columns(kind=pl.lit("=A1", pl.Categorical)), "csv").decode())
        )
    )
    assert rows[1] == ["'=A1", "'=A1; b", "-5", "'=A1"]
    assert all(row[0].lstrip().startswith("'") for row in rows)


@pytest.mark.parametrize("text", ["x;=1+1", 'x;"=1+1', "x\t@A1", "x,+A1", "x\n=1+1;-A1"])
@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_formula_appears_under_another_separator(column, text, format, separator):
    data = table_bytes(pl.DataFrame({"value": ["a"], "case": [text]}), format)
    cells = [cell for row in csv.reader(io.StringIO(data.decode()), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip('"').startswith(tuple("=+-@"))]
    assert column("case", data) == [text]


def test_xlsx_holds_no_live_formula_or_link():
    texts = [*FORMULAS, "https://example.org"]
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(pl.DataFrame({"=x": texts}), "xlsx"))).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=x", *texts]
    ]


def test_xlsx_keeps_what_its_numbers_cannot_hold(column):
    frame = pl.DataFrame({"case": [2**62 + 1, 1], "value": [float("-inf"), float("nan")]})
    assert column("case", table_bytes(frame, "xlsx"))[0] == str(2**62 + 1)
    assert column("value", table_bytes(frame, "xlsx")) == ["-inf", None]


@pytest.mark.parametrize("cells", [range(1_048_576), ["a" * 32_768]])
def test_a_refused_write_leaves_the_old_file(tmp_path, cells):
    (path := tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(InputError, match="CSV or Parquet"):
        write_table(pl.DataFrame({"case": cells}), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_replacing_a_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    write_table(pl.DataFrame({"case": ["a"]}), path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("case\na\n", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"), [("out.doc", "end its name with"), ("absent/out.csv", "No such file")]
)
def test_bad_destinations(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(pl.DataFrame({"case": ["a"]}), tmp_path / name)


def test_a_folder_is_not_replaced(tmp_path):
    (path := tmp_path / "out.csv").mkdir()
    with pytest.raises(InputError, match="not a file"):
        write_table(pl.DataFrame({"case": ["a"]}), path)
