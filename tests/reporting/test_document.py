import html
import io
import os
import re
from pathlib import Path

import pytest
import typst
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from casebayes.errors import InputError
from casebayes.reporting import pdf
from casebayes.reporting.document import (
    Bullets,
    Chart,
    Columns,
    Document,
    Drawing,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
    save,
    to_html,
    to_pdf,
    without,
)
from casebayes.reporting.terminal import print_document
from casebayes.reporting.theme import to_svg
from tests.reporting.reading import AWKWARD, flowing, on_terminal, pdf_text

PLACES = 13


def everywhere(text):
    blocks = [
        Heading(text),
        Paragraph(text),
        Notice(text, text),
        Columns([[Bullets([text])]]),
        Figures([Figure(text, text, text)]),
        Table([text], [[text]], caption=text),
    ]
    return Document(text, blocks, subtitle=text)


def drawing(words):
    text = f'<text y="20" font-family="Liberation Sans, Arial, Helvetica, sans-serif">{words}</text>'
    return Drawing(f'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="30">{text}</svg>', "Words")


@pytest.fixture
def bare_server(monkeypatch):
    monkeypatch.setattr(pdf, "_fonts", lambda: typst.Fonts(include_system_fonts=False))


def test_text_stays_text_in_html():
    body = to_html(everywhere(AWKWARD)).partition("<body")[2]
    assert "<b>" not in body
    assert html.unescape(body).count(AWKWARD) == PLACES


def test_text_stays_text_in_pdf():
    assert "".join(pdf_text(to_pdf(everywhere(AWKWARD))).split()).count(AWKWARD.replace(" ", "")) == PLACES


def test_text_stays_text_in_a_terminal():
    assert on_terminal(everywhere(AWKWARD), width=200).replace("\n", " ").count(AWKWARD) >= PLACES - 1


@pytest.mark.parametrize("show", [to_html, on_terminal, lambda document: pdf_text(to_pdf(document))])
def test_control_characters_are_spelt_out(show):
    shown = show(everywhere("a\x1b[2J\x9b\u202e\x00"))
    assert "a[U+001B][2J[U+009B][U+202E][U+0000]" in shown
    assert not re.search("[\x1b\x9b\u202e\x00]", shown)


def test_a_character_missing_from_the_fonts_is_spelt_out_with_a_note(bare_server):
    text = flowing(pdf_text(to_pdf(Document("Zoë 漢", [drawing("Łódź ก")]))))
    assert "Zoë [U+6F22]" in text
    assert "Łódź [U+0E01]" in text
    assert "no font on this computer" in text


def test_with_the_usual_fonts_every_script_is_drawn():
    if not (os.environ.get("CI") or Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc").exists()):
        pytest.skip("needs fonts-dejavu-core and fonts-noto-cjk")
    names = ["Zoë", "Łódź", "Nguyễn", "Дмитрий", "Νίκος", "Արամ", "漢字", "김민준", "さくら"]
    text = pdf_text(to_pdf(Document("Names", [Bullets(names), drawing("李明")])))
    assert [name for name in (*names, "李明") if name not in text] == []
    assert "U+" not in text


def test_ordinary_text_needs_no_system_font(bare_server):
    text = pdf_text(to_pdf(Document("“Zoë” ×2", [drawing("In a chart")])))
    assert "“Zoë” ×2" in text
    assert "In a chart" in text
    assert "U+" not in text


def test_a_long_table_repeats_its_headings_and_loses_no_row():
    table = Table(["Reference"], [[f"row-{n}"] for n in range(150)])
    pages = pdf_text(to_pdf(Document("Long", [table], footer="Footnote"))).split("\f")[:-1]
    assert len(pages) > 1
    assert all("Reference" in page and "Footnote" in page for page in pages)
    assert re.findall(r"row-(\d+)", "".join(pages)) == [str(n) for n in range(150)]


def test_a_terminal_drops_a_heading_over_nothing_but_a_chart():
    blocks = [Heading("Pictures"), Chart({}, "A chart"), Heading("Words"), Paragraph("Here")]
    assert on_terminal(Document("Title", blocks)) == "Title\n\nWords\nHere\n"


@given(st.lists(st.tuples(*[st.text("ab 漢", max_size=70)] * 4), max_size=5), st.integers(40, 120))
def test_a_terminal_table_fits_and_loses_nothing(rows, width):
    shown = on_terminal(Document("T", [Table(["1", "2", "3", "4"], rows, numeric=[1])]), width)
    assert max(map(cell_len, shown.splitlines())) <= width
    assert all(shown.count(letter) == str(rows).count(letter) for letter in "ab漢")


def test_saving_says_what_is_wrong(tmp_path):
    with pytest.raises(InputError, match=r"\.html or \.pdf"):
        save(Document("T", []), tmp_path / "report.docx")
    with pytest.raises(InputError, match="No such file"):
        save(Document("T", []), tmp_path / "missing" / "report.html")


def test_a_table_too_long_to_typeset_is_refused():
    with pytest.raises(InputError, match="at most 10,000 rows"):
        to_pdf(Document("T", [Table(["Case"], [["x"]] * 10_001)]))


def test_a_terminal_that_lacks_a_character_gets_its_code():
    screen = io.TextIOWrapper(io.BytesIO(), "cp1252")
    print_document(Document("Zoë 漢", [Table(["Case"], [["x"]])]), Console(file=screen))
    assert screen.buffer.getvalue().decode("cp1252").split() == ["Zoë", "\\u6f22", "Case", "----", "x"]


def printed(document):
    """Each word of the PDF, after its left and right edges."""
    words = re.findall(r'xMin="([\d.]+)".*xMax="([\d.]+)".*>(.+)</word>', pdf_text(to_pdf(document), "-bbox"))
    return [(float(left), float(right), word) for left, right, word in words]


def left_edge(words, letter):
    return next(left for left, _, word in words if letter in word)


@pytest.mark.parametrize(("first", "last"), [("דוד", "כהן"), ("محمد", "علي")])
def test_a_right_to_left_name_does_not_swap_places_with_the_figure_after_it(first, last):
    words = printed(Document("T", [Paragraph(f"Adopted by {first} {last}, 27 May")]))
    places = [left_edge(words, part) for part in ("by", last[1], first[0], "27", "May")]
    assert places == sorted(places)


def test_a_long_right_to_left_name_keeps_its_order():
    name = "א" * 12 + "ב" * 12 + "ג" * 12
    letters = re.sub("[^אבג]", "", pdf_text(to_pdf(Document("T", [Paragraph(name)]))))
    assert letters == name


def test_a_charts_labels_fit_the_room_that_was_measured_for_them():
    words = {
        "type": "text",
        "align": "left",
        "x": 0,
        "fontWeight": "bold",
        "text": "28 in 10,000 " * 4 + "end",
    }
    chart = Chart({"width": 1, "height": 20, "data": {"values": [{}]}, "mark": words}, "Words")
    width = float(re.search(r'width="(\d+)"', to_svg(chart.spec))[1])
    margin = 20 / 25.4 * 72
    (right,) = [right for _, right, word in printed(Document("T", [chart])) if word == "end"]
    assert right <= margin + 0.75 * width


def test_a_table_is_read_by_its_keys_which_are_never_shown():
    rows = [["Alder", "3"], ["Birch", "5"]]
    table = Table.keyed("the_key", {"who": "Case", "how_many": "Reports"}, rows, ["how_many"])
    assert (table.column("how_many"), table.numeric) == ({"Alder": "3", "Birch": "5"}, [1])
    assert without([Heading("Cases", key="cases"), table], "cases") == [table]
    assert not re.search("the_key|how_many", to_html(Document("T", [table])))
