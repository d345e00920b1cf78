import gc
import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import typer.main
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from casebayes.cli import main

# The matrices are small, and idle BLAS threads spin, which takes a core from the other test workers.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Django, Numba and the rest hold millions of objects, which are not worth sweeping again and again.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules a worker has imported, which would undo the seed.
providers._get_local_constants = providers.Constants

# Building the commands afresh would take longer than most of them take to run.
typer.main.get_command = cache(typer.main.get_command)

TESTS = Path(__file__).parent
# One worker compiles the engine while another runs tests that do not need it. Long files come before short.
ORDER = (
    "inference/test_against_reference.py",
    "tables",
    "accuracy",
    "model",
    "fitting/test_gradient.py",
    "web",
    "cluster",
    "manual",
    "strain",
)

# `make quick` leaves out these files and folders, every test that needs one of these fixtures, and any that
# is marked slow by itself.
SLOW_PATHS = (
    "accuracy/test_reports.py",
    "cluster",
    "decision/test_trials.py",
    "fitting",
    "inference/test_against_reference.py",
    "inference/test_compiling.py",
    "learning",
    "manual/test_examples.py",
    "sensitivity",
    "simulation/test_calibration.py",
    "strain",
    "validation",
    "web/api",
    "web/casework",
    "web/demo",
    "web/governance",
    "web/intake",
    "web/modelling",
    "web/operations",
    "web/panel",
    "web/strain",
    "web/test_routes.py",
    "web/test_serve.py",
    "web/test_stored.py",
)
SLOW_FIXTURES = {"chromium", "outside", "own_postgresql", "transactional_db"}


@cache
def is_slow_file(path):
    return any(path.is_relative_to(TESTS / part) for part in SLOW_PATHS)


def pytest_itemcollected(item):
    if is_slow_file(item.path) or SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    @cache
    def place(path):
        return next((at for at, part in enumerate(ORDER) if path.is_relative_to(TESTS / part)), len(ORDER))

    items.sort(key=lambda item: place(item.path))
    gc.freeze()


@pytest.fixture(scope="session")
def examples():
    return TESTS / "examples"


@pytest.fixture(scope="session")
def worked(examples):
    """The worked example's model."""
    from casebayes.model import load_model

    return load_model(examples / "worked.toml")


@pytest.fixture(scope="session")
def outside():
    folder = TESTS.parent.parent / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("the public data sets are not part of the project; they belong in ../shared/outside")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """The program's path. The headless shell is the same engine, and much lighter."""
    found = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser")))
    return next(found, None) or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        "Chromium is not on the PATH"
    )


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
