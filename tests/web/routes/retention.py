from casebayes.web.governance.retention.receipts import write_receipt
from casebayes.web.governance.retention.redaction import MentionSurvey
from tests.web.routes import Expect


def a_receipt(unit, user):
    case = unit.open_case()
    write_receipt(user, [case], MentionSurvey([], []), [])
    return {"number": case.pk}


EXPECTED = {f"retention:{name}": Expect("supervisor") for name in ("due", "keep", "erase")}
EXPECTED["retention:receipt"] = Expect("supervisor", arguments=a_receipt)
