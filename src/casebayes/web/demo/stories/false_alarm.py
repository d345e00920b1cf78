"""Worrying reports prove to be about someone else. They are withdrawn, and the figure falls back."""

from typing import Any

from casebayes.web.cases.models import Concern
from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    case = unit.open(
        "STORY-3",
        "Fran Falsealarm",
        "targeted-violence",
        120,
        "Sent a threatening letter to a manager after losing an appeal.",
        route="Employer",
        area="Upper Madeup",
    )
    unit.report(case, 120, "threat_made", "yes", grade="1A", origin="letter-7")
    unit.report(case, 110, "grievance_outcome", "rejected", grade="1A")
    mistaken: dict[str, Any] = {
        "withdrawn": days_ago(3),
        "withdrawn_by": case.owner,
        "withdrawal_reason": "The witness had the wrong person. Work records put the subject elsewhere.",
    }
    for ago, signal in [(38, "target_approached"), (27, "target_researched"), (17, "weapon_sought")]:
        unit.report(case, ago, signal, "yes", grade="1B", origin=f"witness-{ago}", **mistaken)
    unit.report(case, 2, "help_accepted", "yes", grade="1A", note="Has started seeing a counsellor.")
    unit.report(case, 2, "support", "strong", grade="1B")

    write = unit.paperwork
    write.concern(case, 17, Concern.HIGH, "A witness describes an approach, and an attempt to get a weapon.")
    write.concern(case, 2, Concern.LOW, "The witness had the wrong person, and Fran has accepted help.")
    manager = write.at_risk(case, 120, "Max Manager", "Received the letter.")
    write.safety_plan(manager, 2, "Has been told of the mistake. Will report any further letter.")
    write.summary(
        case,
        2,
        "Fran sent one threatening letter after losing an appeal. Three later sightings proved to be of "
        "someone else, and are withdrawn. Fran now sees a counsellor.",
    )
