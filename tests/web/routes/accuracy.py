from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.modelling.accuracy.tasks import audit_file
from tests.web.routes import Expect

STAFF, AUDITING = "analyst supervisor modeller auditor", "supervisor modeller auditor"


def own_audit(unit, user):
    return {"job_id": enqueue(user, audit_file, "Audit").pk}


EXPECTED = {
    "accuracy:threshold": Expect(STAFF),
    "accuracy:risk-groups": Expect(STAFF),
    "accuracy:adaptation": Expect(STAFF),
    "accuracy:two-questions": Expect(STAFF),
    "accuracy:audit-file": Expect(AUDITING),
    "accuracy:audit-estimates": Expect("supervisor auditor"),
    "accuracy:report": Expect(AUDITING, arguments=own_audit),
}
