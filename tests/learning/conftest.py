import pytest

import casebayes
from casebayes.learning.example import example_log


@pytest.fixture(scope="package")
def log():
    return example_log()


@pytest.fixture(scope="package")
def learned(log):
    return casebayes.learn(log, "Assault")
