"""The administrator's, the supervisor's and the auditor's pages, in a browser."""

from zipfile import ZipFile

from playwright.sync_api import expect

from casebayes.web.cases.models import Decision
from tests.web.browser import assert_accessible
from tests.web.factories import days_ago


def test_an_administrator_adds_a_team_a_user_and_a_token(visit, unit):
    page = visit(unit.administrator, "/administration/teams/", width=820)
    page.get_by_label("Team name").fill("East")
    page.get_by_role("button", name="Add the team").click()
    assert_accessible(page)
    page.get_by_role("link", name="Users", exact=True).click()
    page.get_by_role("link", name="Add a user").click()
    page.get_by_label("Full name").fill("Bo Example")
    page.get_by_label("Username").fill("bo")
    page.get_by_label("Analyst:").check()
    page.get_by_label("East").check()
    assert_accessible(page)
    page.get_by_role("button", name="Add the user").click()
    expect(page.locator("#password")).not_to_be_empty()
    page.get_by_role("link", name="Back to users").click()
    page.get_by_role("link", name="Bo Example").click()
    page.get_by_label("May sign in").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="Bo Example")).to_contain_text(["East"])
    expect(page.get_by_role("row", name="Bo Example")).to_contain_text(["Deactivated"])
    assert_accessible(page)
    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("What will use it?").fill("Feed")
    page.get_by_role("button", name="Make a token").click()
    assert_accessible(page)
    page.get_by_role("button", name="Revoke Feed").click()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_role("heading", name="POST /api/reports")).to_be_visible()
    assert_accessible(page)


def test_a_person_is_exported_and_then_erased(visit, unit):
    case = unit.open_case(opened_on=days_ago(2000))
    for chosen in ("watch", "watch", "visit"):
        Decision.objects.create(case=case, author=unit.supervisor, advised_option="watch", option=chosen)
    audit = visit(unit.auditor, "/oversight/advice/")
    expect(audit.get_by_text("2 of 3")).to_be_visible()
    assert_accessible(audit)
    audit.get_by_role("link", name="Export a person").click()
    audit.get_by_label("Name, alias").fill("zoe")
    audit.keyboard.press("Enter")
    with audit.expect_download() as download:
        audit.get_by_role("button", name="Export Zoë").click()
    assert case.basis_fact in ZipFile(download.value.path()).read("records.html").decode()
    assert_accessible(audit)

    page = visit(unit.supervisor, "/retention/")
    assert_accessible(page)
    page.get_by_role("link", name=f"erase {case.reference}").click()
    page.get_by_label("It is no longer needed").check()
    page.get_by_label("Type the case’s reference").fill(case.reference)
    assert_accessible(page)
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="The case is erased")).to_be_visible()

    audit.get_by_role("link", name="Audit log").click()
    erasure = audit.get_by_role("row").filter(has=audit.get_by_title("case.erase", exact=True))
    expect(erasure).to_contain_text("(erased)")
    assert_accessible(audit)
