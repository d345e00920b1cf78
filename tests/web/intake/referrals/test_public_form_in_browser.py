from playwright.sync_api import expect

from tests.web.browser import assert_accessible
from tests.web.factories import Unit


def test_a_concern_goes_from_a_phone_to_the_head_of_today(visit):
    unit = Unit()
    page = visit(unit.supervisor, "/intake/links/")

    def check():
        page.wait_for_load_state()  # Until its styles arrive, a page is as wide as its longest word.
        for width in 1280, 360:
            page.set_viewport_size({"width": width, "height": 740})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert_accessible(page)

    page.get_by_label("Who it is for").fill("Ward staff")
    page.get_by_label("Whom to ring").fill("Ring 999, then security on extension 2222.")
    page.get_by_role("button", name="Make the link").click()
    check()
    page.get_by_role("link", name="/refer/").click()
    page.get_by_label("What has worried you").fill("Says he is coming to the ward with a knife tonight.")
    page.get_by_role("button", name="Send the referral").click()
    expect(page.get_by_text("There is a problem")).to_be_visible()
    check()
    page.get_by_label("Yes").check()
    page.get_by_label("Photos").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"Hi"})
    page.get_by_role("button", name="Send the referral").click()
    expect(page.get_by_text("Your receipt number")).to_be_visible()
    check()
    page.get_by_role("link", name="casebayes").click()
    expect(page.get_by_text("1 urgent referral is waiting")).to_be_visible()
    check()
    page.get_by_role("link", name="Person not named").click()
    expect(page.get_by_role("link", name="a.txt")).to_be_visible()
    check()
