"""A supervisor's morning: an escalation, a closure, a handover, overdue work and a partner to tell."""

from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.supervision.closure import propose_closure
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.casework.supervision.handover import hand_over
from casebayes.web.demo.dates import days_ago, morning_of
from casebayes.web.demo.unit import Unit


def tell(unit: Unit) -> None:
    analyst, colleague = unit.staff["analyst"], unit.staff["supervisor2"]
    urgent = unit.open("SUPER-1", "Ursula Urgent", "lone-actor", 40, "Threatened a councillor by letter.")
    unit.report(urgent, 35, "motivation", "a5 v3", grade="1B")
    unit.report(urgent, 1, "intent_disclosed", "yes", grade="1B", origin="her brother")

    settled = unit.open("SUPER-2", "Sid Settled", "lone-actor", 300, "Made a threat during an eviction.")
    unit.report(settled, 290, "motivation", "a3 v3", grade="1B")
    unit.report(settled, 14, "motivation", "a1 v1", grade="1A", note="Rehoused, and has apologised.")

    fact = "Left threatening messages for a former manager."
    handed = unit.open(
        "SUPER-3", "Hal Handover", "lone-actor", 160, fact, owner=colleague, review_on=days_ago(6)
    )
    unit.report(handed, 150, "watch:intent_disclosed", "start")
    unit.report(handed, 140, "motivation", "a4 v3", grade="1B")
    doubt = "The tone of the messages is worse than the reports convey."
    unit.report(handed, 30, "override", "motivated=0.6 radicalised=0.4", note=doubt)
    handed.actions.create(author=colleague, assignee=colleague, text="Ring the employer", due_on=days_ago(4))

    briefed = unit.open("SUPER-4", "Bea Briefed", "lone-actor", 60, "Threatened staff at her old college.")
    mistaken = unit.report(briefed, 25, "weapon_sought", "yes", grade="2B", origin="shop-4")
    unit.settle()

    escalate(
        analyst, urgent, "Her brother says she has named Friday’s surgery. May we warn the councillor today?"
    )
    propose_closure(analyst, settled, "Nine quiet months, and the grievance is resolved.")
    hand_over(colleague, handed, analyst, "I am on leave. The review is late, and the watch needs renewing.")
    disclosure = briefed.disclosures.create(
        author=analyst, recipient="Madeup College, head of security", created_at=morning_of(days_ago(20))
    )
    disclosure.reports.add(mistaken)
    withdraw_report(analyst, mistaken, "The shop’s camera shows someone else.")
