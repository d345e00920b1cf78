import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import typer.main
from hypothesis import HealthCheck, settings

from casebayes.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Building the commands afresh would take longer than most of them take to run.
typer.main.get_command = cache(typer.main.get_command)

TESTS = Path(__file__).parent


@pytest.fixture(scope="session")
def examples():
    return TESTS / "examples"


@pytest.fixture(scope="session")
def outside():
    folder = TESTS.parent.parent / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("the public data sets are not part of the project; they belong in ../shared/outside")
    return folder


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command line in this process."""

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["casebayes", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return run_command
