from pathlib import Path

import pytest
from django.utils import timezone

from casebayes import allocate, assess
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from casebayes.web.panel.services.policies import replace_policy
from casebayes.web.panel.services.proposals import gather
from tests.web.factories import days_ago
from tests.web.panel.helpers import adopt_plan, url, words

LIVES = (Path(__file__).parents[2] / "examples" / "lives.toml").read_text()
POLICY = "format = 1\nhorizon_days = 180\n[options.wait]\n[options.protect]\ncost = 3.0\nincidents = 0.4\n"


def test_a_stored_estimate_keeps_the_circumstances_that_the_plan_needs(unit, client_for):
    version = add_version(None, "lives", LIVES)
    Activation.objects.create(version=version, date=days_ago(1000))
    policy = replace_policy(unit.supervisor, version.model, POLICY, 0).definition
    case = unit.open_case(model=version.model)
    unit.add_report(case, "order_breached", "yes", days_ago(20))
    unit.add_report(case, "circumstance:weapon_at_hand", "start", days_ago(15))
    unit.add_report(case, "circumstance:custody", "start", days_ago(10))

    assessment = assess(rows_frame(case), version.definition, as_of=timezone.localdate())
    (expected,), (stored,) = (
        allocate(assessment, policy).cases,
        gather(unit.supervisor, unit.team).plan().cases,
    )
    assert stored.expected_loss == pytest.approx(expected.expected_loss)
    assert stored.risk_at_large == pytest.approx(expected.risk_at_large)
    assert "held" in stored.panel
    client = client_for(unit.supervisor)
    assert "The person is recorded as held" in words(client.get(url("advice", case)))
    assert "at large" in words(client.get(url("plan", adopt_plan(unit))))
    agenda = client.get(url("meeting", unit.team))
    assert [item.is_held for item, _, _ in agenda.context["items"]] == [True]
    assert all("at large" in words(each) for each in (agenda, client.get(url("cases", unit.team))))
