from tests.web.routes import Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"

EXPECTED = {"attention:deal": Expect(READERS), "attention:concern": Expect(READERS)}
