from tests.web.routes import ANYONE, ROLES, Expect

EXPECTED = {
    "accounts:sign-in": Expect(ANYONE),
    "accounts:sign-out": Expect(ROLES, "post"),
    "accounts:set-up": Expect(ANYONE, status=404),
    "accounts:code": Expect(ANYONE),
    "accounts:second-factor": Expect(ROLES),
    "accounts:second-factor-off": Expect(ROLES),
    "accounts:password": Expect(ROLES),
}
