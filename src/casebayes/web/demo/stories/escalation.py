"""Talk turns into preparation, and the figure climbs within a fortnight."""

from casebayes.web.cases.models import Action, Handling, Note, Plan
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
        review_on=days_ago(0),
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
    written = {"case": case, "author": case.owner, "created_at": morning_of(days_ago(20))}
    plan = Plan.objects.create(
        text="Keep up weekly contact, and advise the venue on its security.", review_on=days_ago(0), **written
    )
    Action.objects.create(
        plan=plan, text="Meet the venue’s manager", assignee=case.owner, due_on=days_ago(-1), **written
    )
    Note.objects.create(
        date=days_ago(20), text="Missed two check-ins in a row.", handling=Handling.SHAREABLE, **written
    )
