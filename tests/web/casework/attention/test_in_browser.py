"""Today, the caseload and the pages behind them, at each width."""

from playwright.sync_api import expect

from casebayes.web.cases.models import Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.casework.casefile.services.records import add_action, add_note
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.supervision.escalation import escalate
from tests.web.browser import assert_accessible, follow, press
from tests.web.factories import Unit, days_ago, template_model


def busy_unit():
    unit, model = Unit(), template_model("stalking")
    names = ("Ursula Urgent", "Harvey Held", "Theo Threat", "Oona Overdue", "Quentin Quiet")
    urgent, held, threat, overdue, quiet = (unit.open_case(name=name, model=model) for name in names)
    escalate(unit.analyst, urgent, "He has named Friday’s surgery, and says that he will be waiting outside.")
    set_concern(unit.supervisor, urgent, Concern.IMMINENT, "He has named a time and a place.")
    for case in (held, threat):
        unit.add_report(case, "threat_made", "yes", days_ago(12))
        unit.add_report(case, "target_approached", "yes", days_ago(11))
    unit.add_report(held, "circumstance:custody", "start", days_ago(10))
    add_key_date(unit.analyst, held, "hearing", days_ago(-3), "Bail hearing")
    set_concern(unit.analyst, held, Concern.HIGH, "He blames her for the arrest.")
    add_action(unit.analyst, overdue, "Ring the school", unit.analyst, days_ago(2))
    unit.add_report(quiet, "threat_made", "no")
    add_note(unit.supervisor, quiet, days_ago(0), "He has moved away.", "P")
    return unit


def test_from_today_to_a_reviewed_red_flag_and_a_level_of_concern(visit):
    unit = busy_unit()
    case = unit.analyst.owned_cases.get(subject__name="Theo Threat")
    page = visit(unit.supervisor)
    for path in (
        "/",
        "/cases/",
        "/supervision/",
        f"/cases/{case.pk}/attention/",
        f"/cases/{case.pk}/concern/",
    ):
        page.goto(path)
        assert_accessible(page)
        for width in (375, 820, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (path, width)
    page.get_by_label("High").check()
    page.get_by_label("Why?").fill("Two approaches in a week.")
    press(page, "Set the level")
    follow(page, "Today")
    follow(page, f"Review the red flag on {case.reference}")
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_label("What did you do?").fill("She has been warned.")
    press(page, "Record in my name")
    follow(page, "Today")
    expect(page.get_by_role("row").filter(has_text="Theo Threat").filter(has_text="Red flag")).to_have_count(
        0
    )
    expect(page.get_by_role("row").filter(has_text="Harvey Held")).to_contain_text("at large")
