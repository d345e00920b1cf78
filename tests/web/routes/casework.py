from tests.web.routes import Expect

READERS = "analyst supervisor auditor"

EXPECTED = {"casework:case": Expect(READERS)}
