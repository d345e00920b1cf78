"""Set UPDATE_DOCS=1 to rewrite the manual's reference from the schema."""

import os
from pathlib import Path

from casebayes.reporting.document import Heading, Paragraph
from casebayes.web.api.operations import api
from casebayes.web.api.reference import reference

PAGE = Path(__file__).parents[3] / "docs/reference/api.md"
MARK = "<!-- The rest is generated from the OpenAPI schema by tests/web/api/test_reference.py. -->\n"


def markdown(block):
    if isinstance(block, Heading):
        return f"### {block.text}"
    if isinstance(block, Paragraph):
        return block.text
    rows = [block.columns, ["---"] * 3, *([f"`{name}`", *rest] for name, *rest in block.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def test_the_manual_s_reference_is_that_of_the_schema():
    generated = "".join(f"\n{markdown(block)}\n" for block in reference(api.get_openapi_schema()).blocks)
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(PAGE.read_text().partition(MARK)[0] + MARK + generated)
    assert PAGE.read_text().partition(MARK)[2] == generated
