from tests.web.routes import Expect

EXPECTED = {
    "briefs:list": Expect("analyst supervisor auditor"),
    "briefs:new": Expect("analyst supervisor"),
    "briefs:preview": Expect("analyst supervisor"),
}
