from tests.web.routes import ROLES, Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"

EXPECTED = {
    "attention:deal": Expect(READERS),
    "attention:concern": Expect(READERS),
    "administration:shadow": Expect("administrator"),
    "accuracy:shadow": Expect("supervisor auditor"),
    "api:list-attention": Expect(READERS, token=True),
    "api:list-reasons": Expect(READERS, token=True),
    "api:deal-with-reasons": Expect(WORKERS, "post", status=422, token=True),
    "api:list-concern": Expect(READERS, token=True),
    "api:set-concern": Expect(WORKERS, "post", status=422, token=True),
    "api:read-shadow-mode": Expect(ROLES, token=True),
    "api:set-shadow-mode": Expect("administrator", "post", status=422, token=True),
}
