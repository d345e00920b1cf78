from tests.web.routes import Expect

EXPECTED = {
    "alerts:own": Expect("analyst supervisor"),
    "alerts:delivery": Expect("administrator"),
    "api:list-alert-failures": Expect("administrator", token=True),
}
