import csv
import io
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from casebayes.errors import InputError
from casebayes.tables import Upload, limits, preview_table

CLEAN = "case,date,value,credibility\n007,2026-03-31,£5 for Zoë,0.5\nb,2026-04-01,,\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\nb", "\n   \n\n,,,\nb"),
        CLEAN.replace("007", '="007"'),
        CLEAN.replace("007", "\u200b007\xa0"),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace(",£5 for Zoë", ', "£5 for Zoë"'),
        CLEAN.replace("case,date", " Case_ID ,DATE:"),
        CLEAN.rstrip(),
        CLEAN + ",,,\n\n",
        "sep=:\n" + CLEAN.replace(",", ":"),
        'Case list; "draft\nDate,2026-05-01\n\n' + CLEAN,
        "case\n" + CLEAN,
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
    ],
)
def test_a_file_as_saved_reads_like_the_clean_one(read, saved):
    assert read(saved).frame.drop("line").equals(read(CLEAN).frame.drop("line"))


@pytest.mark.parametrize(
    "text", ["Лоли", "乘磁唤滴", "윰먹봇", "👩‍🔬 ✅", "13 ℃, 41 µm", "é", "“a” – b…", "\x1b[1mx"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_any_script_survives_decoding(column, text, encoding):
    assert column("case", f'case\n"{text}"\n'.encode(encoding)) == [text]


@settings(max_examples=60)
@given(
    st.lists(st.text("abcé ëüñß£€–’", min_size=1, max_size=8), min_size=1, max_size=4),
    st.sampled_from(["utf-8", "cp1252", "utf-16"]),
)
def test_western_text_survives_decoding(column, words, encoding):
    names = [f"a{word}z" for word in words]
    data = "\n".join(["case", *names]).encode(encoding)
    # Bytes that are also sound UTF-8, such as those of "ß–", are read as that.
    assume(encoding != "cp1252" or "\ufffd" in data.decode(errors="replace"))
    # Four accented letters in a row are refused, as another alphabet read wrongly.
    assume(not any(re.search("[éëüñß]{4}", word) for word in words))
    assert column("case", data) == names


def test_a_short_western_file_is_not_taken_for_utf_16(column):
    assert column("case", "case\naüüüz".encode("cp1252")) == ["aüüüz"]


def test_one_accent_deep_in_a_large_file(column):
    text = "case,value\n" + "abcdefgh,yes\n" * 20_000 + "Zoë,no\n" + "abcdefgh,yes\n" * 777
    assert column("case", text.encode("cp1252"))[20_000] == column("case", text)[20_000] == "Zoë"


def test_other_encodings_are_named(column, refusal):
    assert column("case", "case\nŁódź\n".encode("cp1250"), encoding="cp1250") == ["Łódź"]
    assert "not in the encoding" in str(refusal(b"case\n\xff\n", encoding="utf-8"))
    assert "not an encoding" in str(refusal("case\na\n", encoding="klingon"))


@settings(max_examples=80)
@given(
    st.lists(st.none() | st.tuples(*[st.text('ab,;"\n ', max_size=5)] * 2), max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(0, 2),
)
def test_cells_and_lines_match_what_was_written(read, rows, separator, ending, quoting, titles):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([["A title,\nover two lines"]] * titles + [["case", "value", "note"]])
    expected = []
    for row in rows:
        if row:
            expected.append((file.getvalue().count("\n") + 1, "x", row[0].strip() or None))
        writer.writerow(["x", *row] if row else [])
    assert read(file.getvalue()).frame.select("line", "case", "value").rows() == expected


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("b,2026-01-01,yes", "has 3 cells under 4 headings"),
        ("b,2026-01-01,yes,0,5", "has 5 cells under 4 headings"),
        ("b,2026-01-01,1,5,", "has 5 cells under 4 headings"),
        ('b,2026-01-01,"yes,1', "quotation mark"),
        ('b,2026-01-01,"yes"no,1', "quotation mark"),
        ('b,2026-01-01,",1\nc,2026-01-02,",1', "runs on into the rows below"),
    ],
)
@pytest.mark.parametrize("before", ["a,2026-01-01,,\n\n", 'a,2026-01-01,"x,\ny",\n', "a,2026-01-01,,\n,,,\n"])
def test_rows_that_do_not_line_up_are_refused(refusal, before, row, problem):
    [fault] = refusal(f"case,date,value,credibility\n{before}{row}\nd,2026-01-03,no,1\n").faults
    assert fault.row == 4
    assert problem in fault.problem


def test_a_cell_beyond_the_last_heading_is_refused(refusal):
    assert refusal("case,credibility,\na,0.5,\nb,0,5\n").faults[0].row == 3


def test_inch_marks_are_text(column):
    assert column("value", 'case,value\na,5" x\nb,6" y\nc,z\n') == ['5" x', '6" y', "z"]


def test_a_header_alone_is_an_empty_table(read):
    assert read("case,date").frame.schema == read(CLEAN).frame.schema
    assert read("case,date\n").frame.is_empty()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\n", "is empty"),
        (b",,\n", "column"),
        (b"\xd0\xcf\x11\xe0", "password"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"PK\x03\x04junk", "damaged"),
        (b"PAR1junk", "Parquet"),
    ],
)
def test_what_is_no_table_is_named(refusal, data, cause):
    assert cause in str(refusal(data))


def test_a_missing_file_or_a_folder_is_named(refusal, tmp_path):
    assert "No such file" in str(refusal(tmp_path / "absent.csv"))
    assert "Cannot read" in str(refusal(tmp_path))


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'ab1,;"\n\r\t\0 é{', "case", "sep=", "case,value\n"]), max_size=14))
def test_junk_gives_a_table_or_an_input_error(wanted, pieces):
    try:
        preview = preview_table(Upload("junk", "".join(pieces).encode()), wanted)
    except InputError:
        return
    assert all(len(row) == len(preview.headings) for row in preview.rows)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS", "COLUMNS", "CELLS"])
def test_limits(refusal, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "the limit is 1." in str(refusal(CLEAN))
