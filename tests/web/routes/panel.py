from casebayes.web.panel.services.meetings import open_meeting
from tests.web.panel.helpers import adopt_plan, give_policy
from tests.web.routes import Expect

READERS = "analyst supervisor auditor"


def team(unit, user):
    give_policy(unit)
    return {"team_id": unit.team.pk}


def model(unit, user):
    return {"model_id": give_policy(unit).model_id}


def plan(unit, user):
    give_policy(unit)
    unit.open_case()
    return {"plan_id": adopt_plan(unit).pk}


def meeting(unit, user):
    held = unit.team.meetings.last() or open_meeting(unit.supervisor, unit.team, [unit.analyst])
    return {"meeting_id": held.pk}


def in_a_meeting(unit, user):
    meeting(unit, user)
    return {}


EXPECTED = {
    "panel:item": Expect("supervisor", arguments=in_a_meeting),
    "panel:minutes": Expect("supervisor auditor", arguments=meeting),
    "panel:close-meeting": Expect("supervisor", "post", meeting),
    "panel:in-force": Expect(READERS),
    "api:read-agenda": Expect("supervisor", token=True),
    "api:list-meetings": Expect("supervisor auditor", token=True),
    "panel:advice": Expect(READERS),
    "panel:lift": Expect("supervisor", "post", lambda unit, user: {"ruling_id": 1}),
    "panel:landscape": Expect(READERS),
    "panel:plans": Expect("supervisor auditor"),
    **{f"panel:{name}": Expect(f"{READERS} modeller") for name in ("home", "policies")},
    **{f"panel:{name}": Expect(f"{READERS} modeller", arguments=model) for name in ("policy", "policy-file")},
    **{
        f"panel:{name}": Expect("supervisor", arguments=team)
        for name in ("meeting", "proposal", "cases", "budgets", "pack", "adopt")
    },
    **{
        f"panel:{name}": Expect("supervisor auditor", arguments=plan)
        for name in ("plan", "plan-pdf", "plan-table")
    },
    **{
        f"panel:edit-{name}": Expect("supervisor", arguments=model)
        for name in ("file", "settings", "option", "enquiry")
    },
}
