from casebayes.web.cases.models import Label
from casebayes.web.casework.supervision.closure import propose_closure
from casebayes.web.casework.supervision.escalation import escalate
from tests.web.routes import Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"


def escalation(unit, user):
    return {"escalation_id": escalate(unit.analyst, unit.case, "Seen at the gate.").pk}


def closure(unit, user):
    return {"closure_id": propose_closure(unit.analyst, unit.case, "Settled.").pk}


def disclosure(unit, user):
    return {"disclosure_id": unit.case.disclosures.create(author=unit.analyst, recipient="The school").pk}


def label(unit, user):
    return {"label_id": Label.objects.create(kind="tag", name=f"Tag {Label.objects.count()}").pk}


EXPECTED = {
    "supervision:report": Expect("supervisor"),
    "api:read-management-report": Expect("supervisor", token=True),
    "supervision:labels": Expect("supervisor"),
    "supervision:rename-label": Expect("supervisor", arguments=label),
    "supervision:retire-label": Expect("supervisor", "post", label),
    "api:list-labels": Expect(READERS, token=True),
    "api:add-label": Expect("supervisor", "post", status=422, token=True),
    "api:change-label": Expect("supervisor", "post", label, token=True),
    "api:label-case": Expect(WORKERS, "post", token=True),
    "supervision:home": Expect("supervisor"),
    "supervision:caseload": Expect(WORKERS, arguments=lambda unit, user: {"user_id": unit.case.owner_id}),
    "supervision:handover": Expect(WORKERS),
    "supervision:close": Expect(WORKERS),
    "supervision:escalate": Expect(WORKERS),
    "supervision:acknowledge": Expect("supervisor", arguments=escalation),
    "supervision:sign-off": Expect(WORKERS, arguments=closure),
    "supervision:tell-partner": Expect(WORKERS, "post", disclosure),
    "api:list-workloads": Expect("supervisor", token=True),
    "api:list-escalations": Expect(READERS, token=True),
    "api:escalate-case": Expect(WORKERS, "post", status=422, token=True),
    "api:acknowledge-escalation": Expect("supervisor", "post", escalation, status=422, token=True),
    "api:list-closures": Expect(WORKERS, token=True),
    "api:propose-closure": Expect(WORKERS, "post", status=422, token=True),
    "api:answer-closure": Expect(WORKERS, "post", closure, status=422, token=True),
    "api:hand-over-case": Expect(WORKERS, "post", status=422, token=True),
    "api:hand-over-caseload": Expect(WORKERS, "post", status=422, token=True),
    "api:list-partners-to-tell": Expect(READERS, token=True),
    "api:mark-partner-told": Expect(WORKERS, "post", disclosure, status=422, token=True),
}
