from tests.web.routes import Expect


def a_subject(unit, user):
    return {"kind": "subject", "record_id": unit.case.subject_id}


EXPECTED = {
    "oversight:log": Expect("auditor"),
    "oversight:integrity": Expect("auditor", "post"),
    "oversight:people": Expect("auditor"),
    "oversight:export": Expect("auditor", "post", a_subject),
    "oversight:advice": Expect("auditor"),
}
