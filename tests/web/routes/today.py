from tests.web.routes import Expect

EXPECTED = {"all-due": Expect("analyst supervisor"), "mark-seen": Expect("analyst supervisor", "post")}
