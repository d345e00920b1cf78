import pytest

from casebayes.web.catalogue.versions import live_version
from casebayes.web.modelling.workshop import drafts
from tests.web.factories import make_user


@pytest.fixture
def colleague(unit):
    return make_user("modeller")


@pytest.fixture
def modeller(unit, client_for):
    return client_for(unit.modeller)


@pytest.fixture
def draft(unit):
    live = live_version(unit.model)
    return drafts.start(unit.modeller, "worked", live.text, "Started", live)


@pytest.fixture
def submit(unit, draft):
    """``submit(old, new)`` is a version awaiting approval, with that change to the worked example."""

    def submitted(old="stay_days = 60", new="stay_days = 20"):
        base = draft.latest()
        assert old in base.text
        return drafts.submit(
            unit.modeller, drafts.save(unit.modeller, base, base.text.replace(old, new), ""), "Why"
        )

    return submitted
