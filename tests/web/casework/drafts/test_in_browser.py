from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from casebayes.model.instrument import example_text
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.questionnaires.instruments import add_instrument
from tests.web.browser import assert_accessible, follow, press
from tests.web.factories import PASSWORD


def test_an_instrument_is_finished_over_three_sittings_and_a_time_out(unit, case, visit):
    version = add_instrument(unit.modeller, example_text())
    page = visit(unit.analyst, reverse("questionnaires:appraise", args=[case.pk, version.pk]))
    first_item, reasoning = (
        page.locator(".item").first.get_by_role("radio").last,
        page.get_by_label("Your reasoning"),
    )
    first_item.check()
    expect(page.get_by_text("Draft kept")).to_be_visible()

    page.goto("/")
    follow(page, version.instrument.name)
    expect(first_item).to_be_checked()
    assert_accessible(page)
    reasoning.fill("Half way.")
    press(page, "Finish later")
    expect(page.locator(".card").filter(has_text="Half way.")).to_have_count(1)
    assert_accessible(page)

    follow(page, version.instrument.name)
    expect(reasoning).to_have_value("Half way.")
    page.wait_for_load_state()
    Session.objects.all().delete()
    reasoning.fill("All the way.")
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    page.locator("[name=conclusion]").first.check()
    press(page, "Save")
    expect(page.get_by_text("What you typed is kept as a draft")).to_be_visible()
    page.get_by_label("Username").fill(unit.analyst.username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_text("This has not been saved yet")).to_be_visible()
    expect(first_item).to_be_checked()
    press(page, "Save")
    expect(page.get_by_text("Saved. It does not change")).to_be_visible()
    assert case.appraisals.get().reasoning == "All the way."
    assert not FormDraft.objects.filter(ended=False).exists()


def test_a_page_says_when_its_draft_has_not_arrived_and_tries_again(unit, case, visit):
    page = visit(unit.analyst, reverse("casework:add-note", args=[case.pk]))
    page.route("**/drafts/autosave/*", lambda route: route.fulfill(status=429, body="A proxy's page"))
    page.get_by_label("Note", exact=True).fill("Rang the school.")
    expect(page.get_by_text("have not reached the server")).to_be_visible()
    with page.expect_request(lambda request: request.url.endswith("/autosave/?")):
        page.unroute("**/drafts/autosave/*")
    expect(page.get_by_text("Draft kept")).to_be_visible()
    expect(page.get_by_text("have not reached the server")).to_have_count(0)
    assert "school" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    assert FormDraft.objects.get().answers["text"] == ["Rang the school."]
