from tests.web.routes import Expect

READERS = "analyst supervisor auditor"

EXPECTED = {"search:page": Expect(READERS), "api:search-text": Expect(READERS, status=422, token=True)}
