from django.urls import reverse
from playwright.sync_api import expect

from tests.web.browser import assert_accessible


def test_the_answer_follows_the_typing(unit, visit):
    page = visit(unit.supervisor, reverse("accuracy:threshold"))
    answer, base_rate = page.locator("#answer"), page.get_by_label("How common are attackers?")
    page.get_by_label("What do you know of it?").select_option("d_prime")
    page.get_by_label("d′", exact=True).fill("2")
    page.get_by_label("A miss is as bad as").fill("a million")
    page.get_by_label("How many people").fill("100 million")
    base_rate.fill("1 in")
    expect(page.locator("#id_base_rate_error")).to_contain_text("Cannot read")
    base_rate.press_sequentially(" a million")
    expect(answer).to_contain_text("15.9 million")
    expect(page.locator("#id_base_rate_error")).to_be_empty()
    expect(base_rate).to_be_focused()
    assert_accessible(page)
    for tab in ("Risk groups", "Adaptation", "The two questions"):
        page.get_by_role("link", name=tab).click()
        assert_accessible(page)
    expect(answer).to_contain_text("77%")


def test_an_auditor_audits_a_file(unit, visit, run_jobs):
    page = visit(unit.auditor, reverse("accuracy:audit-file"))
    people = b"tool,harm\nlow,no\nmid,no\nmid,yes\nhigh,yes\n"
    page.get_by_label("File of scores").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": people}
    )
    page.get_by_label("Score", exact=True).select_option("tool")
    page.get_by_label("Outcome", exact=True).select_option("harm")

    def run():
        page.get_by_role("button", name="Run the audit").click()
        page.locator("progress").wait_for()
        run_jobs()

    run()
    expect(page.locator("#answer")).to_contain_text("give their order")
    page.get_by_text("How to read the file").click()
    page.get_by_label("Ratings in words").fill("low, mid, high")
    run()
    expect(page.locator("#answer")).to_contain_text("0.875")
    assert_accessible(page)
    for ending, start in [("pdf", b"%PDF"), ("html", b"<!"), ("json", b"{")]:
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Download audit.{ending}").click()
        assert download.value.path().read_bytes().startswith(start)
