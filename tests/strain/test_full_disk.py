"""A command that cannot finish a file says so, and leaves the one that was there."""

from contextlib import contextmanager

import pytest

resource = pytest.importorskip("resource")

ASSESS = ["assess", "worked.csv", "--model", "worked.toml", "--as-of", "2026-06-30", "--out"]
COMMANDS = {
    **{f"out.{ending}": ASSESS for ending in ("csv", "xlsx", "parquet", "jsonl", "html")},
    "out.toml": ["model", "new", "lone-actor", "--force", "--out"],
}


@contextmanager
def no_room(past=50):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (past, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_earlier_output_survives(name, run, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(examples)
    out = tmp_path / name
    assert run(*COMMANDS[name], out).status == 0
    earlier = out.read_bytes()
    with no_room():
        finished = run(*COMMANDS[name], out)
    assert (finished.status, f"Cannot write {out}" in finished.err) == (2, True)
    assert (list(tmp_path.iterdir()), out.read_bytes()) == ([out], earlier)
