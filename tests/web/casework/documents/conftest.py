import pytest

from tests.web.factories import template_model


@pytest.fixture
def case(unit):
    return unit.open_case(model=template_model("stalking"))
