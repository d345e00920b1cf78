import json

from casebayes.reporting.document import Heading, Table
from casebayes.web.modelling.workshop.documents import pack, unpack


def test_a_report_that_a_job_stored_before_blocks_had_keys_opens():
    table = {"$block": "Table", "columns": ["Stage"], "rows": [["Calm"]], "numeric": [], "caption": ""}
    stored = {
        "$block": "Document",
        "title": "Fit",
        "blocks": [{"$block": "Heading", "text": "Stages"}, table],
    }
    document = unpack(json.dumps(stored).encode())
    assert [type(block) for block in document.blocks] == [Heading, Table]
    assert unpack(pack(document)).blocks[1].rows == [["Calm"]]
