"""Talk turns into preparation, and the figure climbs within a fortnight."""

from casebayes.web.cases.models import Concern, Handling
from casebayes.web.casework.people.models import Party
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    case = unit.open(
        "STORY-1",
        "Eli Escalation",
        "vehicle-attack",
        170,
        "A threat was recorded on a former employer’s voicemail.",
        aliases=["E. Climber"],
        date_of_birth=days_ago(11_400),
        route="Employer",
    )
    unit.report(case, 170, "threat_made", "yes", grade="1A", origin="voicemail-12")
    unit.report(case, 148, "motivation", "a6 v4", grade="1B", note="First interview.")
    unit.report(case, 105, "embeddedness", "e4", grade="2B", late=6, note="Has stopped seeing family.")
    unit.decide(case, 98, "check_in", "Check in regularly", "Growing isolation, but no sign of preparation.")
    unit.report(
        case,
        70,
        "intent_disclosed",
        "yes",
        grade="2B",
        origin="flatmate",
        handling=Handling.CONDITIONS,
        note="The flatmate fears being identified.",
    )
    unit.report(case, 24, "seen_at_venue", "yes", grade="1B", origin="site-security-4", late=2)
    unit.report(case, 11, "trial_journey", "yes", grade="1B", origin="patrol-88", late=6)
    unit.report(
        case,
        5,
        "map_searches",
        "5",
        grade="1A",
        handling=Handling.CONDITIONS,
        note="Supplied under a warrant.",
    )
    unit.report(case, 1, "vehicle_hired", "yes", grade="1A", origin="hire-firm", note="The firm rang in.")
    written = {"author": case.owner, "created_at": morning_of(days_ago(20))}
    missed = "Missed two check-ins in a row."
    case.notes.create(date=days_ago(20), text=missed, handling=Handling.SHAREABLE, **written)

    write = unit.paperwork
    write.concern(case, 170, Concern.LOW, "One threat, made in anger on the day of his dismissal.")
    write.concern(case, 70, Concern.MODERATE, "He has told his flatmate that he means it.")
    write.concern(case, 5, Concern.HIGH, "He has been to the depot, and has driven the route.")
    manager = write.at_risk(case, 170, "Dee Potmanager", "The manager who dismissed him.")
    write.at_risk(case, 22, "Fable Docks depot", "Where he worked.", Party.Kind.PLACE)
    write.safety_plan(
        manager,
        5,
        "Works from another site for now. The depot’s gate is staffed at every shift change.",
        fears="That he will come when the yard is full.",
        safe_contact="Her work mobile.",
    )
    write.summary(
        case,
        5,
        "Eli threatened his manager when he was dismissed six months ago, and has since cut himself off. "
        "This month he has missed two check-ins, been seen at the depot and driven the route to it.",
    )
    write.plan(case, 5, "Find him and see him in person. Advise the depot on its security.")
    write.action(case, 5, "Meet the depot’s head of security", due_in=1)
