from tests.web.routes import Expect

EXPECTED = {"mark-seen": Expect("analyst supervisor", "post")}
