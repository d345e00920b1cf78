import pytest


@pytest.fixture
def analyst(unit, client_for):
    return client_for(unit.analyst)


@pytest.fixture
def supervisor(unit, client_for):
    return client_for(unit.supervisor)
