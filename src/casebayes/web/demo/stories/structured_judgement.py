"""The unit has an instrument of its own, and has completed it twice on a dispute that is hardening."""

from casebayes.model.instrument import example_text
from casebayes.web.cases.models import Concern
from casebayes.web.casework.questionnaires.instruments import ItemAnswer, add_instrument, appraise
from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    case = unit.open(
        "STORY-5", "Gale Grievance", "targeted-violence", 100, "Threatened a housing officer at the counter."
    )
    unit.report(case, 100, "threat_made", "yes", grade="1A", origin="counter-log")
    unit.report(case, 90, "motivation", "g3=0.7 g4=0.3 v3", grade="1B")
    unit.report(case, 90, "support", "some", grade="1B")
    unit.report(case, 30, "grievance_outcome", "rejected", grade="1A")
    approach = unit.report(case, 9, "target_approached", "yes", grade="1B", origin="car-park")
    write = unit.paperwork
    write.concern(case, 88, Concern.LOW, "Angry, but using the proper channels.")
    write.concern(case, 6, Concern.MODERATE, "The appeal is lost, and Gale has waited by the officer’s car.")
    officer = write.at_risk(case, 100, "Holly Housing", "The officer who refused the claim.")
    write.safety_plan(officer, 6, "No longer works at the counter, and parks inside the gates.")
    write.summary(
        case,
        6,
        "Gale blames one housing officer for a refused claim. Since losing the appeal, Gale has given up "
        "on complaints and has approached her in the car park.",
    )
    unit.settle()
    version = add_instrument(unit.staff["supervisor"], example_text())
    first = {
        "dwelling": ItemAnswer("clear"),
        "narrowing": ItemAnswer("some"),
        "giving_up": ItemAnswer("absent", note="An appeal is pending."),
        "pushing": ItemAnswer("absent"),
        "confidant": ItemAnswer("firm", note="A sister."),
        "agreements": ItemAnswer("weak"),
    }
    second = first | {
        "giving_up": ItemAnswer("some", note="Lost the appeal, and will not go to the ombudsman."),
        "pushing": ItemAnswer("some", critical=True, reports=[approach.pk]),
        "deadline": ItemAnswer("absent"),
        "confidant": ItemAnswer("weak", note="The sister has moved away."),
    }
    for ago, answers, conclusion, reasoning in [
        (88, first, "routine", "Angry, but using the proper channels and listening to family."),
        (6, second, "closer", "The proper channels have run out, and the calming voice has gone."),
    ]:
        appraise(
            case.owner, case, version, answers, on=days_ago(ago), conclusion=conclusion, reasoning=reasoning
        )
