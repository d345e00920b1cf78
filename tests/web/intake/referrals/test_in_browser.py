"""From a referral to an open case, an import on it, and Today."""

from playwright.sync_api import expect

from casebayes.web.core.jobs.worker import Worker
from tests.web.browser import assert_accessible
from tests.web.factories import Unit, days_ago


def test_a_referral_becomes_a_case_and_takes_an_import(visit):
    unit = Unit()
    earlier = unit.open_case()
    page = visit(unit.analyst, "/intake/")
    page.get_by_role("link", name="Record a referral").click()
    page.get_by_label("Name of the person").fill("Exampelton, Zoe")
    page.get_by_label("The concern").fill("Waited outside <b>the depot</b>.")
    page.get_by_role("button", name="Add to intake").click()
    expect(page.get_by_text("Waited outside <b>the depot</b>.")).to_be_visible()
    expect(page.get_by_role("link", name=f"Case {earlier.reference}")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Open a case").click()
    page.get_by_label("Lawful basis").fill("Prevention of crime")
    page.get_by_label("The verifiable fact").fill("Seen on the depot's camera.")
    page.get_by_label("Reference").fill("NEW-1")
    page.get_by_role("button", name="Open the case").click()
    page.get_by_label("Someone else").check()
    assert_accessible(page)
    page.get_by_role("button", name="Open a new case anyway").click()
    expect(page.get_by_text("The case is open.")).to_be_visible()

    page.get_by_role("link", name="Caseload").click()
    assert_accessible(page)
    page.get_by_role("link", name="Import").click()
    rows = f"case,date,signal,value\nnew-1,{days_ago(0)},Seen at venue,yes\n".encode()
    page.get_by_label("CSV or Excel").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": rows}
    )

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        page.get_by_role("progressbar").wait_for()
        Worker().run_waiting()

    press("Check the file")
    page.get_by_label("Seen at venue").select_option(label="Venue visit")
    assert_accessible(page)
    press("Check again")
    press("Import")
    expect(page.get_by_text("The file itself has been deleted.")).to_be_visible()

    page.get_by_role("link", name="Today").click()
    expect(page.get_by_text("New: Venue visit")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Mark these as seen").click()
    expect(page.get_by_text("New: Venue visit")).to_be_hidden()
    expect(page.get_by_role("heading", name="No case needs attention")).to_be_visible()
