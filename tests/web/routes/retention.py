from tests.web.routes import Expect

EXPECTED = {f"retention:{name}": Expect("supervisor") for name in ("due", "keep", "erase")}
