import pytest

from tests.web.factories import template_model


@pytest.fixture
def stalker(unit):
    return unit.open_case(model=template_model("stalking"))


@pytest.fixture
def analyst(unit, client_for):
    return client_for(unit.analyst)
