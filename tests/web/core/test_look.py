import pytest
from playwright.sync_api import expect

from tests.web.browser import assert_accessible, wait_for_charts
from tests.web.core.test_jobs import queue
from tests.web.factories import PASSWORD

pytestmark = pytest.mark.urls("tests.web.gallery")


def test_signing_in_and_out(visit, unit):
    page = visit(None)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("[data-error-summary]")).to_be_focused()
    assert_accessible(page)
    page.get_by_label("Username").fill(unit.analyst.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_components_and_charts_work_under_the_content_policy(visit, unit):
    case = unit.open_case(name='<img src=x> "李"')
    unit.add_report(case)
    page = visit(unit.analyst, f"/gallery/{case.pk}/?sort=-risk", width=768)
    wait_for_charts(page)
    assert page.locator(".chart svg .mark-line path").first.bounding_box()["width"] > 200
    expect(page.get_by_role("cell", name=case.subject.name)).to_be_visible()
    expect(page.get_by_role("link", name="Next")).to_have_attribute("href", "?sort=-risk&page=2")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Date", exact=True)).to_have_accessible_description(
        "When it happened. Error: This field is required."
    )
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_a_progress_bar_gives_way_to_the_result(visit, unit, run_jobs):
    page = visit(unit.analyst, queue(unit.analyst).get_absolute_url())
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("Shouted.")).to_be_visible()


def test_the_harness_notices_a_policy_violation(visit):
    page = visit(None)
    with page.expect_console_message():
        page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert "Content Security Policy" in visit.problems.pop()
