"""A supervisor's morning: an escalation, a closure, a handover, overdue work and a partner to tell."""

from casebayes.web.cases.models import Concern
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.people.models import KeyDate, SafetyPlan
from casebayes.web.casework.supervision.closure import propose_closure
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.casework.supervision.handover import hand_over
from casebayes.web.demo.dates import days_ago, days_until_friday, morning_of
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    analyst, colleague = unit.staff["analyst"], unit.staff["supervisor2"]
    urgent = unit.open("SUPER-1", "Ursula Urgent", "lone-actor", 40, "Threatened a councillor by letter.")
    unit.report(urgent, 35, "motivation", "a5 v3", grade="1B")
    unit.report(urgent, 1, "intent_disclosed", "yes", grade="1B", origin="her brother")
    write = unit.paperwork
    write.concern(urgent, 20, Concern.MODERATE, "One letter, and a grievance that she will not let go.")
    write.concern(urgent, 1, Concern.IMMINENT, "She has named a person, a place and a day.")
    councillor = write.at_risk(urgent, 40, "Cllr Connie Councillor", "Chaired the planning committee.")
    measures = "Her post is screened. She has had general advice, but does not know of the new threat."
    write.safety_plan(councillor, 1, measures, warned=SafetyPlan.Warned.NOT_YET)
    surgery = "Friday’s surgery, open to the public"
    unit.key_date(urgent, 1, KeyDate.Kind.EVENT, days_until_friday(), surgery, councillor)
    write.summary(
        urgent,
        1,
        "Ursula blames the councillor for a planning decision, and threatened her by letter. Her brother "
        "now says that she means to “end it” at Friday’s surgery.",
    )

    settled = unit.open("SUPER-2", "Sid Settled", "lone-actor", 300, "Made a threat during an eviction.")
    unit.report(settled, 290, "motivation", "a3 v3", grade="1B")
    unit.report(settled, 14, "motivation", "a1 v1", grade="1A", note="Rehoused, and has apologised.")
    write.concern(settled, 14, Concern.LOW, "Rehoused, and the grievance has gone.")
    write.summary(settled, 14, "Sid threatened a bailiff during an eviction. Nothing has followed.")

    fact = "Left threatening messages for a former manager."
    handed = unit.open("SUPER-3", "Hal Handover", "lone-actor", 160, fact, owner=colleague)
    unit.report(handed, 150, "watch:intent_disclosed", "start")
    unit.report(handed, 140, "motivation", "a4 v3", grade="1B")
    doubt = "The tone of the messages is worse than the reports convey."
    unit.report(handed, 30, "override", "motivated=0.6 radicalised=0.4", note=doubt)
    write.concern(handed, 36, Concern.MODERATE, "The messages have stopped, but their tone was grave.")
    write.summary(handed, 36, "Hal left threats for a former manager, and refuses to be seen.")
    handed.actions.create(author=colleague, assignee=colleague, text="Ring the employer", due_on=days_ago(4))

    briefed = unit.open("SUPER-4", "Bea Briefed", "lone-actor", 60, "Threatened staff at her old college.")
    write.concern(briefed, 20, Concern.MODERATE, "A threat, and a report that she has sought a weapon.")
    mistaken = unit.report(briefed, 25, "weapon_sought", "yes", grade="2B", origin="shop-4")
    unit.settle()

    escalate(
        analyst, urgent, "Her brother says she has named Friday’s surgery. May we warn the councillor today?"
    )
    propose_closure(analyst, settled, "Nine quiet months, and the grievance is resolved.")
    hand_over(colleague, handed, analyst, "I am on leave. The review is late, and the watch needs renewing.")
    disclosure = briefed.disclosures.create(
        author=analyst,
        recipient="Madeup College, head of security",
        summary="Bea threatened your staff, and is reported to have tried to buy a weapon.",
        request="Please tell us at once if she is seen on the campus.",
        with_figure=False,
        created_at=morning_of(days_ago(20)),
    )
    disclosure.reports.add(mistaken)
    withdraw_report(analyst, mistaken, "The shop’s camera shows someone else.")
