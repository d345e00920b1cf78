from casebayes.web.api import tokens
from tests.web.routes import ANYONE, ROLES, Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"


def own_token(unit, user):
    tokens.issue(user, "Feed")
    return {"token_id": user.tokens.get().pk}


def a_report(unit, user):
    return {"report_id": unit.case.reports.first().pk}


EXPECTED = {
    "api:api-root": Expect(ANYONE),
    "api:schema": Expect(ANYONE),
    "api:tokens": Expect(ROLES),
    "api:revoke-token": Expect(ROLES, "post", own_token),
    "api:list-cases": Expect(READERS, token=True),
    "api:open-case": Expect(WORKERS, "post", status=422, token=True),
    "api:read-case": Expect(READERS, token=True),
    "api:explain-case": Expect(READERS, token=True),
    "api:export-reports": Expect(READERS, token=True),
    "api:list-models": Expect(READERS, token=True),
    "api:list-reports": Expect(READERS, token=True),
    "api:list-retellings": Expect(READERS, arguments=a_report, token=True),
    "api:post-reports": Expect(WORKERS, "post", status=422, token=True),
    "api:withdraw-report": Expect(WORKERS, "post", a_report, status=422, token=True),
    "api:list-referrals": Expect(WORKERS, token=True),
    "api:post-referral": Expect(WORKERS, "post", status=422, token=True),
    "api:read-advice": Expect(READERS, status=422, token=True),
    "api:read-proposal": Expect("supervisor", status=422, token=True),
    "api:read-landscape": Expect(READERS, status=404, token=True),
    "api:list-log": Expect("auditor", token=True),
}
