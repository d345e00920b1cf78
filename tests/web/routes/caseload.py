from tests.web.routes import Expect
from tests.web.routes.intake import referral

EXPECTED = {
    "caseload:list": Expect("analyst supervisor auditor"),
    "caseload:export": Expect("analyst supervisor auditor", "post"),
    "caseload:open": Expect("analyst supervisor"),
    "caseload:open-referral": Expect("analyst supervisor", arguments=referral),
}
