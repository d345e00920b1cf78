import pytest

import casebayes


@pytest.fixture(scope="session")
def worked(examples):
    return casebayes.assess(examples / "worked.csv", examples / "worked.toml", as_of="2026-06-30")


@pytest.fixture(scope="session")
def policy(examples):
    return casebayes.load_policy(examples / "worked.policy.toml")
