"""A case is closed in good order. Months later a new report arrives, and someone must read it."""

from casebayes.web.cases.services.reports import add_report
from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    case = unit.open(
        "STORY-4",
        "Rory Returner",
        "lone-actor",
        500,
        "Praised an attacker in class, and threatened a tutor who objected.",
        route="College",
        area="Fable Docks",
    )
    unit.report(case, 500, "attacker_praised", "yes", grade="1B", origin="tutor")
    unit.report(case, 480, "motivation", "a5 v3", grade="1B")
    unit.decide(case, 470, "voluntary_support", "Offer a mentor", "Young, and willing to talk.")
    unit.report(case, 270, "motivation", "a3 v2", grade="1A", note="After six months with a mentor.")
    unit.report(case, 262, "embeddedness", "e1", grade="1A")
    unit.close(case, 240, "Back in work and close to family. No further concern.")
    unit.settle()
    add_report(
        case.owner, case, days_ago(2), "weapon_sought", "yes", grade="1B", origin="shop-19", nature="fact"
    )
