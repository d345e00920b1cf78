import subprocess
import sys
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest

DAY = date(2026, 3, 4)


def test_polars_types_are_converted(read):
    frame = pl.DataFrame(
        {
            "Case": [7.0, None, 8.5],
            "date": pl.Series([datetime.fromisoformat("2026-03-04 23:30"), None, None]).dt.replace_time_zone(
                "America/New_York"
            ),
            "value": pl.Series([" a", None, ""], dtype=pl.Categorical),
            "credibility": pl.Series([0.1, None, 1], dtype=pl.Float32),
            "withdrawn": None,
            "urgent": [1, None, 0],
        }
    )
    assert read(frame).frame.rows() == [
        (2, "7", DAY, "a", 0.1, None, True),
        (4, "8.5", None, None, 1.0, None, False),
    ]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("credibility", float("nan")), ("credibility", True), ("date", date(1066, 1, 1)), ("date", 5)],
)
def test_typed_cells_are_checked_too(refusal, name, cell):
    assert refusal(pl.DataFrame({"case": ["a"], name: [cell]})).faults[0].where == f"row 2, {name}"


def test_a_stated_decimal_comma_leaves_stored_numbers_alone(read):
    for source in (pl.DataFrame({"case": ["a"], "value": [1.234]}), '{"case": "a", "value": 1.234}'):
        table = read(source, decimal=",")
        assert table.numbers(table.frame["value"]).to_list() == [1.234]


def test_pandas_types_are_converted(read):
    frame = pd.DataFrame(
        {
            "case": ["007", "b"],
            "date": pd.to_datetime(["2026-03-04 23:30", None]).tz_localize("America/New_York"),
            "value": [3.0, True],
            "credibility": pd.array([None, 1], dtype="Int64"),
            "withdrawn": [DAY, float("nan")],
            "urgent": pd.Categorical(["y", None]),
            5: pd.array([0.5, None], dtype="Float64"),
        }
    )
    expected = [(2, "007", DAY, "3", None, DAY, True), (3, "b", None, "true", 1.0, None, None)]
    assert read(frame).frame.rows() == read(frame.set_index("case")).frame.rows() == expected


def test_pandas_duplicate_headings_and_other_objects_are_refused(refusal):
    assert "more than once" in str(refusal(pd.DataFrame([["a", "b"]], columns=["case", "case"])))
    assert "not list" in str(refusal([{"case": "a"}]))


def test_pandas_is_not_imported_unasked(examples):
    script = (
        "import sys, casebayes.tables as t; t.preview_table(sys.argv[1]); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, examples / "worked.csv"]).returncode == 0


def test_json_lines(read):
    text = (
        '{"case": "007", "value": true}\n\n{"case": 7.0, "value": 2, "date": "4 Mar 2026", "x": {"y": [1]}}\n'
    )
    assert read(text).frame.select("line", "case", "value", "date").rows() == [
        (1, "007", "true", None),
        (3, "7", "2", DAY),
    ]


@pytest.mark.parametrize(
    "line",
    ['{"case": "b"', "[1]", '{"case": "b", "case": "c"}', '{"case": "b", "credibility": NaN}', "[" * 5000],
)
def test_bad_json_lines_are_named(refusal, line):
    assert [fault.row for fault in refusal('{"case": "a"}\n' + line).faults] == [2]
