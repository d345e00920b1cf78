"""Two cases prove to be one man. He has an ex-partner at risk, a hearing to come, and two associates."""

from casebayes.web.cases.models import Concern
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.people.links import add_link
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.casework.people.parties import add_party
from casebayes.web.casework.people.safety_plans import write_safety_plan
from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit

_LETTER = """FICTIONAL. Statement of Wyn Witness.
I saw a green van parked opposite the library on three evenings. The driver asked me when Alex finishes work.
"""


def tell(unit: Unit) -> None:
    analyst = unit.staff["analyst"]
    kept = unit.open("PEOPLE-1", "Tom Twice", "lone-actor", 70, "Sent a written threat to his ex-partner.")
    again = unit.open("PEOPLE-2", "Thomas Twyce", "lone-actor", 30, "Shouted threats in the town library.")
    friend = unit.open("PEOPLE-3", "Lee Linked", "lone-actor", 90, "Posted a threat to the library’s staff.")
    cousin = unit.open("PEOPLE-4", "Kim Linked", "lone-actor", 50, "Threatened a neighbour in writing.")
    unit.report(
        kept, 70, "motivation", "a4 v3", grade="1B", note="Blames his ex-partner for losing his home."
    )
    for case in (kept, again):
        told = unit.report(
            case, 20, "intent_disclosed", "yes", grade="2B", note="Told a barman she would pay."
        )
    unit.report(again, 9, "embeddedness", "e3", grade="1B", note="Visits his mother weekly, in a green van.")
    unit.report(friend, 85, "motivation", "a3 v3", grade="2B")
    unit.report(cousin, 45, "motivation", "a2 v2", grade="1B")
    write = unit.paperwork
    write.concern(kept, 9, Concern.HIGH, "He has been waiting near her work, and a hearing is close.")
    write.summary(
        kept,
        9,
        "Tom blames Alex for the loss of his home, and has threatened her in writing. His van has been seen "
        "outside the library where she works. She has applied for a protective order.",
    )
    unit.settle()

    alex = add_party(analyst, kept, "person", "Alex Atrisk", "His ex-partner.")
    add_party(analyst, again, "place", "Nowhere Heath Library", "Where Alex works.")
    add_party(analyst, kept, "witness", "Wyn Witness")
    add_key_date(analyst, kept, "hearing", days_ago(-5), "Application for a protective order", alex)
    measures = "Carries an alarm. Will wait in a separate room at court, and leave by another door."
    write_safety_plan(analyst, alex, owner=analyst, measures=measures, warned="yes", warned_on=days_ago(9))
    add_party(analyst, kept, "associate", "Vic Vanlender", "Lends him the van. There is no case on him.")
    add_link(analyst, kept, friend, "associate", "They were stopped together in the van.")
    add_link(analyst, friend, cousin, "family", "Cousins, by their own account.")
    note = kept.notes.create(author=analyst, date=told.date, text="Took a statement from a neighbour.")
    attach(analyst, note, "statement.txt", _LETTER.encode())
    merge_cases(unit.staff["supervisor"], kept, again, "The same date of birth, address and van.")
