from casebayes.web.casework.people import key_dates, links, parties
from casebayes.web.casework.people import merge as merging
from tests.web.factories import days_ago
from tests.web.routes import Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"


def party(unit, user):
    return {"party_id": parties.add_party(unit.analyst, unit.case, "person", "Pat").pk}


def key_date(unit, user):
    return {"date_id": key_dates.add_key_date(unit.analyst, unit.case, "event", days_ago(-1), "Fair").pk}


def link(unit, user):
    return {"link_id": links.add_link(unit.analyst, unit.case, unit.open_case(), "family", "Cousins").pk}


def merge(unit, user):
    return {"merge_id": merging.merge_cases(unit.supervisor, unit.case, unit.open_case(), "One person").pk}


EXPECTED = {
    "people:page": Expect(READERS),
    "people:add-party": Expect(WORKERS),
    "people:end-party": Expect(WORKERS, "post", party),
    "people:safety-plan": Expect(WORKERS, arguments=party),
    "people:circumstance": Expect(WORKERS),
    "people:check-restraint": Expect(WORKERS, status=302),
    "people:move-date": Expect(WORKERS, arguments=key_date),
    "people:add-date": Expect(WORKERS),
    "people:cancel-date": Expect(WORKERS, "post", key_date),
    "people:add-link": Expect(WORKERS),
    "people:remove-link": Expect(WORKERS, "post", link),
    "people:merge": Expect("supervisor"),
    "people:undo-merge": Expect("supervisor", arguments=merge),
    "api:list-parties": Expect(READERS, token=True),
    "api:add-party": Expect(WORKERS, "post", status=422, token=True),
    "api:end-party": Expect(WORKERS, "post", party, token=True),
    "api:list-key-dates": Expect(READERS, token=True),
    "api:add-key-date": Expect(WORKERS, "post", status=422, token=True),
    "api:cancel-key-date": Expect(WORKERS, "post", key_date, token=True),
    "api:move-key-date": Expect(WORKERS, "post", key_date, status=422, token=True),
    "api:add-circumstance": Expect(WORKERS, "post", status=422, token=True),
    "api:list-safety-plans": Expect(READERS, token=True),
    "api:set-safety-plan": Expect(WORKERS, "post", party, status=422, token=True),
    "api:list-links": Expect(READERS, token=True),
    "api:add-link": Expect(WORKERS, "post", status=422, token=True),
    "api:remove-link": Expect(WORKERS, "post", link, token=True),
    "api:list-merges": Expect(READERS, token=True),
    "api:preview-merge": Expect("supervisor", status=422, token=True),
    "api:merge-cases": Expect("supervisor", "post", status=422, token=True),
    "api:undo-merge": Expect("supervisor", "post", merge, status=422, token=True),
}
