from tests.web.routes import ANYONE, ROLES, Expect

EXPECTED = {"home": Expect(ROLES), "health": Expect(ANYONE)}
