import pytest

from casebayes.cli.reading import read_options
from casebayes.errors import InputError
from casebayes.tables import Column, ReadOptions, Upload, preview_table, read_table


def test_a_name_outranks_an_alias(column):
    assert column("case", "Reference,CASE\nr,c\n") == ["c"]
    assert column("case", "Reference,other\nr,c\n") == ["r"]


@pytest.mark.parametrize("header", ["case,case", "case,Case ", "case id,reference"])
def test_a_column_given_twice_is_refused(refusal, header):
    assert "more than once" in str(refusal(f"{header}\na,b\n"))


@pytest.mark.parametrize(
    "heading", ["credibilty", "witdrawn", "Date withdrawn", "Credibility (%)", "WithdrawnOn"]
)
def test_a_near_miss_of_an_optional_column_is_refused(refusal, heading):
    assert f"{heading!r} is close" in str(refusal(f"case,date,{heading}\na,,\n"))


@pytest.mark.parametrize("heading", ["notes", "Withdrawn by", "analyst", ""])
def test_other_columns_are_ignored(read, heading):
    assert read(f"{heading},case\nx,a\n").found == {"case": "case"}


def test_the_user_can_map_or_ignore_a_heading(column):
    file = "Title\nWho,case,credibilty\nw,c,0.5\n"
    assert column("credibility", file, columns={"credibility": "credibilty"}) == [0.5]
    assert column("credibility", file, columns={"credibility": ""}) == [None]
    assert column("case", file, columns={"case": "who", "credibility": ""}) == ["w"]


def test_a_mapped_heading_is_not_also_read_under_its_own_name(read):
    assert read("value,x\na,b\n", columns={"case": "value"}).found == {"case": "value"}


def test_wrong_mappings_are_refused(refusal):
    assert "did you mean 'case'?" in str(refusal("case\na\n", columns={"cse": "case"}))
    assert "did you mean 'Weight'?" in str(refusal("case,Weight\na,1\n", columns={"credibility": "wieght"}))


def test_a_missing_column_lists_the_headings(refusal):
    message = str(refusal("A title\n\nWho;When;What\na;b;c\n"))
    assert "'Who', 'When', 'What'" in message
    assert "columns={'case': 'HEADING'}" in message


def test_columns_that_differ_only_in_spelling_can_both_be_wanted():
    table = read_table(Upload("f", b"x,X\n1,2\n"), [Column("X"), Column("x")])
    assert table.frame.rows() == [(2, "2", "1")]


def test_preview_of_a_file_with_none_of_our_headings(wanted):
    file = Upload("f", b"Export, March\n\nWho;When;What;How\n" + b"007;soon;a, b;\n" * 30)
    preview = preview_table(file, wanted, rows=2)
    assert preview.headings == ("Who", "When", "What", "How")
    assert preview.rows == (("007", "soon", "a, b", ""),) * 2
    assert (preview.row_count, preview.found) == (30, {})
    assert preview_table(file, wanted, ReadOptions(columns={"case": "who"})).found == {"case": "Who"}


def test_command_line_options():
    options = read_options("cp1250", "DMY", ",", "March", ["case = Ref=1", "grade="])
    assert options == ReadOptions("cp1250", "dmy", ",", "March", {"case": "Ref=1", "grade": ""})


@pytest.mark.parametrize(
    "given", [{"date_order": "ymd"}, {"decimal": ";"}, {"column": ["case"]}, {"column": ["a=b", "a=c"]}]
)
def test_bad_command_line_options(given):
    with pytest.raises(InputError):
        read_options(**given)
