"""The intake queue: a person referred again, a closed case under another spelling, and stray reports."""

from datetime import date

import polars as pl

from casebayes.web.demo.dates import days_ago
from casebayes.web.demo.unit import Unit
from casebayes.web.intake.referrals.priors import set_prior
from casebayes.web.intake.referrals.services import hold_reports, receive, split_unmatched
from casebayes.web.intake.referrals.triage import decline


def tell(unit: Unit) -> None:
    analyst, born = unit.staff["analyst"], date(1988, 4, 3)
    fact = "Threatened a housing officer."
    closed = unit.open("INTAKE-1", "Zoë Spéllings", "lone-actor", 700, fact, date_of_birth=born)
    unit.close(closed, 400, "No contact with the office for ten months.")
    unit.settle()
    summary = "Has twice waited by the staff entrance, and asked when a named officer leaves."
    receive(analyst, name="SPELINGS, Zoe", date_of_birth=born, summary=summary, route="Council")

    summary = "Shouted at a supervisor. No threat was made."
    first = receive(
        analyst, name="Rhys Repeater", summary=summary, route="Employer", received_on=days_ago(40)
    )
    decline(analyst, first, "One angry exchange, with nothing to suggest violence.")
    summary = "Since being dismissed, has written that the supervisor “will not see the summer”."
    receive(
        analyst,
        name="Reece Repeater",
        aliases=["Rhys Repeater"],
        summary=summary,
        route="Employer",
        at_risk="His former supervisor",
        urgent=True,
    )

    stray = {"case": ["EXT-4471"], "date": [days_ago(3)], "signal": ["intent_disclosed"], "value": ["yes"]}
    hold_reports(analyst, split_unmatched(analyst, pl.DataFrame(stray))[1])

    shares = (
        "immune=0.2 radicalised=0.3 motivated=0.3 trained=0.05 motivated_and_trained=0.12 acting_alone=0.03"
    )
    set_prior(
        unit.staff["supervisor"], "Court order", unit.models["lone-actor"], shares, "Illustrative only."
    )
