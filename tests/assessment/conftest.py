from importlib.resources import files

import pytest

import casebayes


@pytest.fixture(scope="session")
def caseload():
    return casebayes.assess(
        files("casebayes") / "examples" / "caseload.csv", "vehicle-attack", as_of="2026-06-30"
    )
