import io
from copy import deepcopy

import openpyxl

from casebayes.reporting.document import Columns, Document, Heading, Notice, Number, Table, to_html
from casebayes.reporting.workbook import to_xlsx

AWKWARD = ["=1+1", "<r>bold</r>", "007", "http://localhost/"]


def test_numbers_are_numbers_and_text_stays_text():
    table = Table(["Name", "Share"], [[text, Number("a quarter", 0.25, "0%")] for text in AWKWARD], [1])
    blocks = [Notice("Mind this.", "Note"), Heading("A/B?"), Columns([[table]]), Heading("A/B?")]
    document = deepcopy(Document("Title", blocks))
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(document)))
    assert book.sheetnames == ["Summary", "A B", "Sheet3"]
    assert "Note. Mind this." in [row[0] for row in book["Summary"].values]
    rows = list(book["A B"].iter_rows(max_col=2))[-len(AWKWARD) :]
    assert [(name.value, name.data_type) for name, _ in rows] == [(text, "s") for text in AWKWARD]
    assert {(share.value, share.number_format) for _, share in rows} == {(0.25, "0%")}
    assert "a quarter" in to_html(document)
