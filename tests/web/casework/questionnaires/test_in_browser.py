from django.urls import reverse
from playwright.sync_api import expect

from casebayes.model.instrument import example_text
from casebayes.web.casework.questionnaires.instruments import add_instrument
from tests.web.browser import assert_accessible
from tests.web.factories import template_model


def test_an_analyst_answers_appraises_and_briefs(unit, visit):
    case = unit.open_case(model=template_model("lone-actor"))
    add_instrument(unit.modeller, example_text())
    page = visit(unit.analyst, reverse("questionnaires:list", args=[case.pk]))

    page.get_by_role("link", name="Answer Motivation").click()
    page.get_by_label("Unsure").first.check()
    page.get_by_label("Per cent for “Wants the present order").fill("50")
    page.get_by_label("Per cent for “Approves of anything").fill("50")
    page.locator("[value=v5]").check()
    assert_accessible(page)
    page.get_by_role("button", name="Save the answers").click()
    expect(page.get_by_text("Ready to enact violence (50%)")).to_be_visible()

    page.get_by_role("link", name="Complete Lantern").click()
    item = page.get_by_role("group", name="Keeps returning")
    item.get_by_label("Clear and repeated").check()
    item.locator("summary").click()
    item.get_by_label("Critical in this case").check()
    item.get_by_label("Motivation").check()
    page.get_by_label("Closer attention").check()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(item.get_by_label("Motivation")).to_be_checked()
    assert_accessible(page)
    page.get_by_label("Your reasoning").fill("It is all they talk about.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row", name="Keeps returning")).to_contain_text("Motivation")
    assert_accessible(page)

    page.goto(reverse("briefs:new", args=[case.pk]))
    expect(page.locator(".sheet")).not_to_contain_text("Motivation")
    page.get_by_label("Reports under handling conditions").check()
    expect(page.locator(".sheet")).to_contain_text("Motivation")
    page.get_by_label("Who is it for?").fill("Dr Partner")
    page.get_by_label("What do you ask them to do?").fill("Tell us of any further contact.")
    page.get_by_label("What has happened?").fill("They keep returning to one grievance.")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Record and download").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
    assert case.disclosures.get().with_conditions
