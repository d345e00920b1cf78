import random
import signal
import subprocess
from dataclasses import replace

import pytest

from casebayes.web.core.extraction import Outcome, extract_text, isolation, readers
from casebayes.web.core.extraction.isolation import LIMITS
from tests.web import sample_files as files

WORDS = "He waited by the gate"
READABLE = {
    "a.pdf": files.pdf("First page", WORDS),
    "form.pdf": files.pdf_of(files.line("What happened?"), typed=WORDS),
    "no ending": files.pdf(WORDS),
    "a.docx": files.docx("First", WORDS),
    "table.docx": files.docx_of(
        f"<w:tbl><w:tr><w:tc><w:p><w:r><w:t>{WORDS}</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    ),
    "a.doc": rb"{\rtf1\ansi He waited \b by\b0  the gate\par}",
    "a.eml": files.email(WORDS),
    "html.eml": files.email("<style>p {}</style><p>He <b>waited</b> by the&#32;gate", subtype="html"),
    "carrier.eml": files.email("See this", {"b.eml": files.email("And this", {"c.docx": files.docx(WORDS)})}),
    "a.msg": files.outlook(WORDS),
    "carrier.msg": files.outlook("See this", {"b.pdf": files.pdf(WORDS)}),
    "A.TXT": WORDS.encode("utf-16"),
}
UNREADABLE = {
    "scan.pdf": (files.scan(), Outcome.SCAN),
    "photo.jpg": (b"\xff\xd8\xff", Outcome.SCAN),
    "locked.pdf": (files.locked_pdf(), Outcome.LOCKED),
    "locked.docx": (files.compound_file({"EncryptedPackage": b"x"}), Outcome.LOCKED),
    "cut.pdf": (files.pdf(WORDS)[:60], Outcome.DAMAGED),
    "cut.docx": (files.docx(WORDS)[:-40], Outcome.DAMAGED),
    "old.doc": (files.compound_file({"WordDocument": b"x"}), Outcome.UNKNOWN_KIND),
    "a.zip": (files.zipped({"a.txt": WORDS}), Outcome.UNKNOWN_KIND),
}


def read(name, data, most=10_000):
    return readers.read_file(name, data, most)


@pytest.mark.parametrize("name", READABLE)
def test_each_kind_is_read_in_a_process_of_its_own(name):
    outcome, text = extract_text(name, READABLE[name])
    assert (outcome, text.count(WORDS)) == (Outcome.READ, 1)


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_says_why(name):
    data, outcome = UNREADABLE[name]
    assert read(name, data) == (outcome, "")
    assert outcome.problem.startswith("It could not be read")


def test_an_email_starts_with_who_sent_it():
    assert read("a.eml", READABLE["a.eml"]).text == (
        f"From: Zoë Ward <ward@example.org>\nSubject: A worry\n\n{WORDS}"
    )


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("some scanned.pdf", files.pdf_of(files.line(WORDS), files.PICTURE)),
        ("stamped scan.pdf", files.pdf_of(f"{files.PICTURE} {files.line(WORDS)}")),
        ("a.eml", files.email(WORDS, {"b.pdf": files.locked_pdf()})),
        ("long.txt", (WORDS + " and" * 5000).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_was_not_all_read_never_passes_for_whole(name, data):
    outcome, text = read(name, data)
    assert (outcome, WORDS in text, len(text) <= 10_000) == (Outcome.PARTLY_READ, True, True)


def test_emails_within_emails_are_read_only_so_deep():
    data = files.email("innermost")
    for _ in range(readers.DEEPEST + 1):
        data = files.email("outer", {"a.eml": data})
    outcome, text = read("a.eml", data)
    assert (outcome, "innermost" in text) == (Outcome.PARTLY_READ, False)


def test_a_word_file_cannot_draw_in_another_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{other.as_uri()}">]>'
    assert "private" not in read("a.docx", files.docx_of("<w:p><w:r><w:t>&e;</w:t></w:r></w:p>", entity)).text


def test_the_limits_of_size_memory_and_time(monkeypatch):
    assert extract_text("a.txt", b"abc", replace(LIMITS, file_bytes=2)) == (Outcome.TOO_LARGE, "")
    lines = b"ab\n" * 6_000_000
    assert extract_text("a.txt", lines, replace(LIMITS, memory_bytes=2**27)) == (Outcome.TOO_LARGE, "")
    assert extract_text("a.txt", lines, replace(LIMITS, seconds=0)) == (Outcome.INTERRUPTED, "")
    endless = b"{\\rtf1 " + b"\\b a" * 5_000_000
    assert extract_text("a.rtf", endless, replace(LIMITS, cpu_seconds=1)) == (Outcome.TOO_LARGE, "")
    monkeypatch.setattr(readers, "MOST_UNPACKED_BYTES", 10_000)
    assert read("a.docx", files.docx("a" * 10_000)) == (Outcome.TOO_LARGE, "")


@pytest.mark.parametrize(
    ("ending", "outcome"), [(signal.SIGKILL, Outcome.INTERRUPTED), (signal.SIGSEGV, Outcome.DAMAGED)]
)
def test_a_reader_that_dies_harms_nothing(monkeypatch, ending, outcome):
    class Doomed(subprocess.Popen):
        def communicate(self, sent, timeout):
            # More than a pipe holds, so the reader is confined and at work by the time it is taken.
            self.stdin.write(sent[:-1])
            self.send_signal(ending)
            return super().communicate(sent[-1:], timeout)

    monkeypatch.setattr(isolation.subprocess, "Popen", Doomed)
    assert extract_text("a.txt", b"a" * 2**21) == (outcome, "")


def test_a_reader_is_told_no_secrets(monkeypatch):
    monkeypatch.setenv("CASEBAYES_SECRET_KEY", "hush")
    tell = "import json, os; print(json.dumps(['read', str(os.environ)]))"
    monkeypatch.setattr(isolation, "_COMMAND", [isolation._COMMAND[0], "-c", tell])
    told = extract_text("a.txt", b"a").text
    assert ("PATH" in told, "hush" in told) == (True, False)


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 2, 8])):
        at = chance.randrange(len(data) + 1)
        cut = chance.choice([1, 1, 1, 4, 60, len(data)])
        data[at : at + cut] = chance.choice([chance.randbytes(cut)[:60], b"", b"\0", b"\xff" * 4, data[:at]])
    return bytes(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in READABLE if not name.endswith(".msg")])
def test_damaged_files_give_an_outcome_and_text_that_can_be_stored(name):
    chance = random.Random(name)
    results = {read(name, damaged(READABLE[name], chance), 300) for _ in range(80)}
    assert len(results) > 1
    for outcome, text in results:
        assert b"\0" not in text.encode()
        assert len(text) <= 300
        assert not text or outcome in (Outcome.READ, Outcome.PARTLY_READ)


def test_damaged_outlook_files_give_an_outcome():
    # A damaged table of sectors can ask for any amount of memory, so these need the process's limits.
    chance, limits = random.Random(1), replace(LIMITS, cpu_seconds=2)
    outcomes = {extract_text("a.msg", damaged(READABLE["a.msg"], chance), limits).outcome for _ in range(12)}
    assert Outcome.DAMAGED in outcomes
    assert Outcome.INTERRUPTED not in outcomes
