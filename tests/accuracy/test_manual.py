import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("page", "table"), [("accuracy.md", "groups.csv"), ("audit.md", "people.csv")])
def test_the_manuals_examples_run_and_its_quotations_are_true(run, tmp_path, monkeypatch, page, table):
    text = (DOCS / page).read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    printed = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "csv":
            Path(table).write_text(block)
        elif language == "python":
            exec(block, {})
        else:
            for command in block.splitlines():
                finished = run(*shlex.split(command)[1:])
                assert finished.status == 0, finished.err
                printed += finished.out.split()
    for quotation in re.findall(r"^> (.*)", text, re.MULTILINE):
        assert quotation in " ".join(printed)
