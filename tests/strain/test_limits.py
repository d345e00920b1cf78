"""Just past each limit there is a clear refusal, with little memory and time spent."""

import io
import json
import os
import random
import struct
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import polars as pl
import pytest
import tomlkit

from casebayes.tables import table_bytes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")

HEADER = "case,date,signal,value\n"
ROW = {"case": ["a"], "date": ["2026-01-05"], "signal": ["opened"], "value": ["x"]}
SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"


def text(content):
    return lambda path: path.write_text(content)


def sparse(size, path):
    with path.open("wb") as file:
        file.truncate(size)


def many_rows(path):
    blank = pl.select(pl.repeat(None, 1_000_000, dtype=pl.Boolean).alias(name) for name in ROW)
    pl.concat([blank.lazy()] * 51).sink_parquet(path)


def workbook(changes, path):
    with (
        zipfile.ZipFile(io.BytesIO(table_bytes(pl.DataFrame(ROW), "xlsx"))) as sound,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as changed,
    ):
        for part in sound.namelist():
            content = sound.read(part)
            if part in changes:
                mark, insert, times = changes[part]
                content = content.replace(mark, insert * times + mark)
            changed.writestr(part, content)


padded = partial(workbook, {TEXTS: (b"</sst>", b" ", 65 * 2**20)})


def understated(path):
    padded(path)
    data = bytearray(path.read_bytes())
    # In the archive's directory, the unpacked size is 22 bytes before the name.
    struct.pack_into("<I", data, data.rindex(TEXTS.encode()) - 22, 1000)
    path.write_bytes(data)


one_text_in_every_cell = partial(
    workbook,
    {
        TEXTS: (b"</sst>", b"<si><t>" + b"x" * 32_000 + b"</t></si>", 1),
        SHEET: (b"</sheetData>", b'<row><c t="s"><v>8</v></c></row>', 200_000),
    },
)
far_cell = partial(
    workbook, {SHEET: (b"</sheetData>", b'<row r="999999"><c r="ZZ999999"><v>1</v></c></row>', 1)}
)


def model(**parts):
    settings = {"format": 1, "name": "m", "period_days": 7, "default_credibility": 1.0}
    return text(tomlkit.dumps({**settings, "states": {"s": {"prior": 1.0}}, **parts}))


def named(count, entry):
    return {f"n{number}": entry for number in range(count)}


def signal(tasks):
    return {"kind": "binary", "tasks": tasks, "given": {"on": 0.5, "off": 0.1}}


TASK = {"active": {"default": 0.1}}
_pick = partial(random.Random(0).sample, list(named(60, TASK)), 3)
TANGLED = {"tasks": named(60, TASK), "signals": {f"g{number}": signal(_pick()) for number in range(150)}}
SLOW = {"prior": 0.5, "stay_days": 9, "phases": 81}

# Each file's name gives the command that reads it; then how it is made, and what the refusal says.
FILES = {
    "bytes.csv": (partial(sparse, 4 * 2**30 + 1), "the limit is 4,294,967,296"),
    "rows.parquet": (many_rows, "rows, and the limit is 50,000,000"),
    "columns.csv": (text(HEADER.strip() + "".join(f",c{n}" for n in range(997)) + "\n"), "limit is 1,000"),
    "early.csv": (text(f"{HEADER}a,1899-12-31,opened,\n"), "from 1900 to 2199"),
    "late.csv": (text(f"{HEADER}a,2200-01-01,opened,\n"), "from 1900 to 2199"),
    "padded.xlsx": (padded, "bytes when unpacked"),
    "understated.xlsx": (understated, "is damaged"),
    "shared.xlsx": (one_text_in_every_cell, "bytes of text"),
    "far.xlsx": (far_cell, "cells, and the limit is 30,000,000"),
    "bytes.model": (partial(sparse, 4 * 2**30), "2 MB"),
    "nested.model": (text("a = " + "[" * 100_000), "nested"),
    "dotted.model": (text("a." * 100_000 + "a = 1"), "32 parts"),
    "states.model": (model(states=named(65, {"prior": 1 / 65})), "64"),
    "phases.model": (model(states={"a": SLOW | {"next": {"b": 1}}, "b": SLOW | {"next": {"a": 1}}}), "160"),
    "regimes.model": (model(regimes=named(13, {"prior": 1 / 13})), "12"),
    "tasks.model": (model(tasks=named(201, TASK)), "200"),
    "signals.model": (model(tasks={"t": TASK}, signals=named(1001, signal(["t"]))), "1,000"),
    "joined.model": (model(**TANGLED), "20,000"),
    "options.policy": (text(tomlkit.dumps({"format": 1, "horizon_days": 9, "options": named(21, {})})), "20"),
    "items.instrument": (
        text(
            tomlkit.dumps(
                {
                    "format": 1,
                    "name": "i",
                    "scales": {"s": {"levels": ["a", "b"]}},
                    "items": named(101, {"label": "x", "scale": "s"}),
                }
            )
        ),
        "100",
    ),
}
COMMANDS = {
    "assess none.csv --model lone-actor --horizon 36501": "36,500",
    "simulate --model lone-actor --cases 1000000 --days 36500 --out drawn.csv": "30,000,000",
    "stress --model lone-actor --cases 200000 --days 36500": "5,000,000,000",
}


def command_for(name):
    kind = Path(name).suffix[1:]
    if kind in {"model", "policy", "instrument"}:
        return [kind, "check", name]
    return ["assess", name, "--model", "lone-actor"]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, _) in FILES.items():
        make(folder / name)
    commands = {name: command_for(name) for name in FILES} | {line: line.split() for line in COMMANDS}
    # Each thread's stack and buffers count towards the cap.
    threads = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "2")
    finished = subprocess.run(
        [sys.executable, Path(__file__).with_name("capped.py")],
        input=json.dumps(commands),
        cwd=folder,
        env=os.environ | threads,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


@pytest.mark.parametrize(
    ("name", "cause"), [*((name, cause) for name, (_, cause) in FILES.items()), *COMMANDS.items()]
)
def test_a_refusal_names_the_limit(outcomes, name, cause):
    status, message = outcomes[name]
    assert status == 2
    assert cause in message
    assert len(message) < 1000
