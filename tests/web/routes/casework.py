from casebayes.web.casework.casefile.services.records import add_action
from tests.web.factories import days_ago
from tests.web.routes import Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"


def a_report(unit, user):
    return {"report_id": unit.add_report(unit.case).pk}


def an_action(unit, user):
    return {"action_id": add_action(unit.analyst, unit.case, "Visit", unit.analyst, days_ago(-7)).pk}


READ = "case figure assumptions timeline what-if value-fields plan details"
CHANGE = (
    "add-report watch incident judgement override adjust add-note set-plan decide dissent review add-action "
    "edit reopen summary"
)
EXPECTED = {
    **{f"casework:{name}": Expect(READERS) for name in READ.split()},
    **{f"casework:{name}": Expect(WORKERS) for name in CHANGE.split()},
    "casework:what-if-answer": Expect(READERS, "post"),
    "casework:report": Expect(READERS, arguments=a_report),
    "casework:correct": Expect(WORKERS, arguments=a_report),
    "casework:withdraw": Expect(WORKERS, arguments=a_report),
    "api:list-summaries": Expect(READERS, token=True),
    "api:set-summary": Expect(WORKERS, "post", status=422, token=True),
    "api:list-actions": Expect(READERS, token=True),
    "api:add-action": Expect(WORKERS, "post", status=422, token=True),
    "api:reassign-action": Expect(WORKERS, "post", an_action, status=422, token=True),
    "api:complete-action": Expect(WORKERS, "post", an_action, token=True),
    "casework:reassign-action": Expect(WORKERS, arguments=an_action),
    "casework:complete-action": Expect(WORKERS, arguments=an_action),
}
