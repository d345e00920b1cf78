"""A stalker is on remand and due out this week. His quiet months inside do not count as recovery."""

from typing import Any

from casebayes.web.cases.models import Concern, Handling, Nature
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.unit import Unit

_OPENED, _ARRESTED, _RELEASE_IN = 140, 80, 4

_KNOWN_AT_REFERRAL = [
    (900, "circumstance:past_violence", "start", "An earlier partner had a restraining order."),
    (290, "circumstance:coercive_control", "start", "Checked her phone and controlled her money."),
    (290, "assault", "yes", "She was treated at a walk-in centre."),
    (155, "circumstance:separation", "start", "She ended it."),
    (155, "threat_made", "yes", "Said that if he cannot have her, nobody will."),
    (148, "hostile_messages", "40", "Texts and calls in the first week."),
]
_SINCE = [
    (126, "target_approached", "yes", "Waiting outside the ward where she works."),
    (119, "hostile_messages", "25", "Calls at night."),
    (112, "target_tracked", "yes", "Her garage found the device."),
    (98, "property_damaged", "yes", "Her tyres."),
    (84, "home_entered", "yes", "While she was at work."),
    (_ARRESTED, "circumstance:custody", "start", "Arrested and remanded."),
    (_ARRESTED, "circumstance:no_contact_order", "start", "No contact, direct or through others."),
    (60, "circumstance:major_loss", "start", "Has lost his job and his flat."),
]
_PRISON_REPORT = """\
From the security office, Madeup Prison.

This morning a visitor carried out a letter from Cal Custody to Erin Expartner, in breach of his order. \
The visitor has since handed it in. His visits are now supervised.
"""


def tell(unit: Unit) -> None:
    fact = "Her advocate handed in messages in which he threatened his former partner."
    case = unit.open("STORY-6", "Cal Custody", "stalking", _OPENED, fact, route="Health service")
    for ago, signal, value, note in _KNOWN_AT_REFERRAL:
        unit.report(case, ago, signal, value, late=ago - _OPENED, grade="1A", note=note)
    for ago, signal, value, note in _SINCE:
        unit.report(case, ago, signal, value, grade="1A", note=note)
    source: dict[str, Any] = {
        "origin": "Prison security report 52",
        "grade": "1A",
        "handling": Handling.SHAREABLE,
    }
    unit.report(case, 10, "order_breached", "yes", note="A letter, carried out by a visitor.", **source)
    asked = "Asked a visitor for her new address."
    unit.report(case, 9, "target_researched", "yes", grade="2B", handling=Handling.CONDITIONS, note=asked)

    write = unit.paperwork
    write.concern(case, _OPENED, Concern.HIGH, "A past assault, a threat, and she has just left him.")
    write.concern(case, _ARRESTED - 1, Concern.MODERATE, "On remand. To be raised before any release.")
    write.concern(case, 8, Concern.HIGH, "He is still fixed on her, and will soon be out.")
    erin = write.at_risk(case, _OPENED, "Erin Expartner", "His former partner, a nurse.", Party.Kind.VICTIM)
    write.safety_plan(
        erin,
        _ARRESTED - 1,
        "Has moved house. An alarm is fitted, and hospital security walk her to her car.",
        fears="That he will find the new address, or wait for her after a night shift.",
        safe_contact="Through her advocate, on weekday mornings. Leave no voicemail.",
    )
    mother = write.at_risk(case, 8, "Maud Mother", "Erin’s mother. He knows where she lives.")
    unit.key_date(case, 8, KeyDate.Kind.RELEASE, _RELEASE_IN, "From court, on time served", erin)
    unit.key_date(case, 8, KeyDate.Kind.CHECK, _RELEASE_IN - 1, "Ring the prison")
    write.safety_plan(mother, 6, "Her address is flagged for a quick response. She will stay with a friend.")
    write.summary(
        case,
        6,
        "Cal has stalked Erin since she left him five months ago: a threat, a tracker on her car, then a "
        "break-in. He is on remand, but has written to her and asked for her new address. He is expected "
        "to be freed at sentencing, with no job or home to go to.",
    )
    case.review_on = days_ago(1 - _RELEASE_IN)
    write.plan(case, 6, "Tell Erin before he is out. Ask for an exclusion zone and a tag on release.")
    write.action(case, 6, "Go through the safety plan with Erin", due_in=2)
    unit.settle()
    case.documents.create(
        author=case.owner,
        created_at=morning_of(days_ago(10)),
        date=days_ago(10),
        nature=Nature.FACT,
        text=_PRISON_REPORT,
        **source,
    ).reports.set(case.reports.filter(origin=source["origin"]))
    case.disclosures.create(
        author=case.owner,
        recipient="Madeup Probation, duty officer",
        purpose="To inform the conditions of his release.",
        summary="He has stalked his former partner for five months, and has written to her from prison.",
        request="Please ask the court for an exclusion zone around the hospital, and for a tag.",
        with_people=True,
        with_figure=False,
        created_at=morning_of(days_ago(6)),
    ).reports.set(case.reports.filter(handling=Handling.SHAREABLE, recorded__lte=days_ago(6)))
