"""One phone call reaches the unit by four routes. Three count once; the misdated fourth is flagged."""

from casebayes.web.cases.models import Concern, Nature
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    case = unit.open(
        "STORY-2", "Robin Rumour", "lone-actor", 45, "An officer heard a threat shouted at a public meeting."
    )
    unit.report(case, 45, "threat_made", "yes", grade="1A", origin="officer-31")
    tellings = [
        (12, 0, "2D", "One untested caller."),
        (12, 3, "3C", "The same call, passed on by the housing office."),
        (12, 7, "2C", "The same call, in a neighbouring unit’s bulletin."),
        (4, 1, "3C", "Perhaps the same call again, dated by when it was heard of."),
    ]
    for ago, late, grade, note in tellings:
        unit.report(
            case,
            ago,
            "weapon_sought",
            "yes",
            late=late,
            grade=grade,
            origin="call-114",
            nature=Nature.OPINION,
            note=note,
        )
    unit.paperwork.concern(case, 3, Concern.MODERATE, "The talk of a weapon all goes back to one caller.")
    unit.paperwork.summary(
        case,
        3,
        "Robin shouted a threat at a public meeting, at nobody by name. One caller has since said that "
        "Robin wants a weapon. That call has reached us four times, and nothing else supports it.",
    )
