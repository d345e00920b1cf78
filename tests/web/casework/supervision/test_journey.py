"""One referral, from arrival to closure and return, with an analyst, a supervisor and an auditor."""

from playwright.sync_api import expect

from casebayes.web.casework.attachments.tasks import read_attachments
from casebayes.web.core.auditlog.chain import verify
from tests.web.browser import assert_accessible, follow, press
from tests.web.factories import Unit, bearer, days_ago


def fill(page, button, **answers):
    for label, answer in answers.items():
        page.get_by_label(label.replace("_", " ")).fill(str(answer))
    press(page, button)


def test_a_referral_from_arrival_to_closure_and_return(visit):
    unit = Unit()
    unit.open_case(reference="OLD-1", name="Ash Associate")
    analyst, supervisor = visit(unit.analyst, "/intake/"), visit(unit.supervisor, width=820)

    follow(analyst, "Record a referral")
    fill(analyst, "Add to intake", Name_of_the_person="Rae Referred", The_concern="Waits outside the depot.")
    follow(analyst, "Open a case")
    fill(
        analyst,
        "Open the case",
        Lawful_basis="Prevention of crime",
        The_verifiable_fact="On camera.",
        Reference="R-1",
    )
    follow(analyst, "Add a note", menu=True)
    analyst.get_by_role("textbox", name="Note").fill("Took a statement.")
    analyst.locator("#case-form button").first.click()
    follow(analyst, "File")
    follow(analyst, "Attach a file")
    statement = {"name": "statement.txt", "mimeType": "text/plain", "buffer": b"She drives a green van."}
    analyst.locator("[type=file]").set_input_files(statement)
    press(analyst, "Attach it")
    with analyst.expect_download() as download:
        follow(analyst, "statement.txt")
    assert download.value.path().read_bytes() == statement["buffer"]

    follow(analyst, "People")
    follow(analyst, "Add a key date")
    analyst.get_by_label("Hearing").check()
    fill(analyst, "Save", When=days_ago(-3), What_happens="Bail hearing")
    follow(analyst, "Link to another case")
    analyst.get_by_label("Associates").check()
    fill(analyst, "Save", reference="old-1", How_do_you_know="Stopped together.")
    expect(analyst.locator(".drawing")).to_contain_text("Ash Associate")
    assert_accessible(analyst)
    follow(analyst, "Escalate urgently", menu=True)
    fill(analyst, "Escalate", What_is_urgent="She is at the gate.")

    supervisor.reload()
    expect(supervisor.get_by_text("Bail hearing")).to_be_visible()
    assert_accessible(supervisor)
    supervisor.get_by_role("link", name="Answer the escalation").click()
    fill(supervisor, "Acknowledge", What_will_be_done="An officer will visit.")

    follow(analyst, "Close the case", menu=True)
    fill(analyst, "Propose closure", Reason="She came for her wages, and has been paid.")
    follow(analyst, "See the proposal")
    expect(analyst.get_by_role("button", name="Sign off and close")).to_have_count(0)
    follow(supervisor, "Today")
    follow(supervisor, "Say what is in place on R-1")
    fill(supervisor, "Record in my name", What_did_you_do="The depot has been told.")
    follow(supervisor, "Today")
    follow(supervisor, "Sign off or refuse on R-1")
    press(supervisor, "Sign off and close")
    expect(supervisor.get_by_text("The case is closed.")).to_be_visible()

    report = {"key": "1", "case": "R-1", "date": days_ago(0), "signal": "venue_visit", "value": "yes"}
    assert bearer(unit.analyst).post("/api/reports", {"items": [report]}).status_code == 200
    follow(analyst, "Today")
    expect(analyst.get_by_role("row").filter(has_text="R-1")).to_contain_text("Report on a closed case")
    follow(analyst, "Rae Referred")
    follow(analyst, "Reopen the case", menu=True)
    fill(analyst, "Reopen the case", Reason="She is back at the depot.")
    expect(analyst.get_by_text("The case is open again.")).to_be_visible()

    read_attachments()
    auditor = visit(unit.auditor, "/search/")
    fill(auditor, "Search", Words_to_find='"green van"')
    expect(auditor.locator("mark")).to_have_text("green van")
    assert_accessible(auditor)
    follow(auditor, "Rae Referred")
    follow(auditor, "File")
    for step in ("Urgent escalation", "Escalation acknowledged", "Closure proposed", "Closure signed off"):
        expect(auditor.locator(".timeline")).to_contain_text(step)
    assert verify().fault is None
