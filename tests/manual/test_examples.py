"""Each page's examples run, in order, in an empty folder.

A block that names a file after its language is saved as that file. A ``text`` block straight after an
example, and any quotation, must be part of what was printed. Shell blocks that need other programs or the
web app are not run here.
"""

import re
import shlex
from pathlib import Path

import pytest

from tests.manual.pages import FENCED, PAGES
from tests.reporting.reading import flowing

WEB_COMMANDS = {"demo", "serve", "backup", "restore", "recover", "log"}
WEB_PAGES = {"docs/reference/api.md", "docs/maintainers/web-architecture.md"}


def commands_in(language, block):
    if language not in {"sh", "console"}:
        return []
    lines = [
        words
        for line in block.replace("\\\n", "").splitlines()
        if (words := shlex.split(line, comments=True))
    ]
    ours = all(words[0] == "casebayes" and words[1] not in WEB_COMMANDS for words in lines)
    return [words[1:] for words in lines] if ours else []


def has_examples(page):
    blocks = FENCED.findall(PAGES[page].read_text("utf-8"))
    return any(language == "python" or commands_in(language, block) for language, _, block in blocks)


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WEB_PAGES and has_examples(page)])
def test_the_examples_run_and_print_what_the_page_shows(run, capsys, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    text = PAGES[page].read_text("utf-8")
    names, printed, latest = {}, "", None
    for language, file, block in FENCED.findall(text):
        if commands := commands_in(language, block):
            latest = ""
            for command in commands:
                finished = run(*command)
                assert finished.status == 0, (command, finished.err)
                latest += finished.out
        elif language == "python":
            exec(block, names)
            latest = capsys.readouterr().out
        elif language == "text" and latest is not None:
            assert flowing(block) in flowing(latest)
        else:
            latest = None
            if file:
                Path(file).write_text(block, "utf-8")
        printed += latest or ""
    for quotation in re.findall(r"^> (.*)", text, re.MULTILINE):
        assert quotation in flowing(printed)
