from django.urls import reverse
from playwright.sync_api import expect

from tests.web.browser import assert_accessible, follow, wait_for_charts
from tests.web.factories import days_ago, template_model

WIDTH = 360
SCALES = "drawings => drawings.map(svg => svg.getBoundingClientRect().width / svg.width.baseVal.value)"


def test_a_case_leads_with_its_danger_and_its_charts_can_be_read(unit, visit):
    case = unit.open_case(model=template_model("stalking"))
    for signal, ago in (("target_approached", 20), ("threat_made", 2)):
        unit.add_report(case, signal, date=days_ago(ago))
    page = visit(unit.analyst, reverse("casework:case", args=[case.pk]), width=WIDTH)
    expect(page.get_by_role("heading", name="Red flags")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Add a document")).to_be_in_viewport()
    page.get_by_text("More", exact=True).click()
    expect(page.get_by_role("link", name="Add a note")).to_be_in_viewport(ratio=1)
    page.get_by_text("More", exact=True).click()

    follow(page, "Figure")
    wait_for_charts(page)
    assert min(page.locator(".chart svg").evaluate_all(SCALES)) > 0.8
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    assert_accessible(page)

    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
    page.get_by_role("button", name="your account").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
