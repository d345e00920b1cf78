"""An analyst enters documents in Chromium."""

from django.urls import reverse
from playwright.sync_api import expect

from casebayes.reporting.quantities import day
from tests.web.browser import assert_accessible, follow, press
from tests.web.factories import days_ago

MOST_CLICKS = 15
EMAIL = (
    "He said that he would hurt her. Forty texts in a week. On Friday he came to her work. He has a crossbow."
)
DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "log.txt"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Mouse:
    """Counts clicks for someone who never uses Tab or Enter: one to reach a box, and two for a list."""

    def __init__(self):
        self.clicks = 0

    def click(self, target):
        self.clicks += 1
        target.click()

    def type(self, box, text):
        self.click(box)
        box.fill(text)

    def choose(self, select, label):
        self.clicks += 2
        select.select_option(label=label)


def fact(page, signal):
    return page.locator(f'.fact[data-slot$=":{signal}"]')


def test_a_document_with_four_facts_takes_few_clicks(unit, case, visit):
    page, mouse = visit(unit.analyst, reverse("casework:case", args=[case.pk])), Mouse()
    mouse.click(page.get_by_role("link", name="Add a document"))
    mouse.type(page.get_by_label("paste its text"), EMAIL)
    mouse.type(page.get_by_label("Source", exact=True), "Adviser’s email")
    mouse.choose(page.get_by_label("Grade"), "Reliable source, known indirectly (1C, 70% credible)")
    mouse.type(page.get_by_label("Date of the document"), str(days_ago(1)))
    for signal in ("threat_made", "hostile_messages", "target_approached", "weapon_access"):
        mouse.click(fact(page, signal).get_by_role("checkbox"))
        expect(fact(page, signal).get_by_label("When")).to_be_visible()
    mouse.type(fact(page, "hostile_messages").get_by_label("How many?"), "40")
    mouse.type(fact(page, "target_approached").get_by_label("When"), str(days_ago(4)))
    expect(page.locator(".ticked")).to_contain_text(day(days_ago(4)))
    expect(page.locator("#preview")).to_contain_text("(×")
    assert_accessible(page)
    mouse.click(page.get_by_role("button", name="Save the document"))
    expect(page.get_by_text("The document was saved, with 4 facts.")).to_be_visible()

    assert mouse.clicks <= MOST_CLICKS
    document = case.documents.get()
    assert (document.text, document.grade) == (EMAIL, "1C")
    assert [each.date for each in document.standing_reports] == [days_ago(days) for days in (4, 1, 1, 1)]


def test_on_a_phone_a_file_a_search_a_repeat_and_a_draft(unit, case, visit):
    unit.add_report(case, "order_breached", date=days_ago(6), origin="Patrol")
    page = visit(unit.analyst, reverse("documents:new", args=[case.pk]), width=390)
    page.get_by_label("Source", exact=True).fill("Police log")
    page.evaluate(DROP, "Parked outside, twice.")
    expect(page.get_by_role("region", name="Text of log.txt")).to_have_text("Parked outside, twice.")
    search, breaches = page.get_by_label("Find a signal"), fact(page, "order_breached")
    search.fill("BREACH")
    expect(fact(page, "threat_made")).to_be_hidden()
    search.press("Enter")
    expect(breaches.get_by_label("When")).to_be_visible()
    for _ in range(5):  # A new preview can replace the button in the middle of a click.
        if breaches.get_by_label("Where it first came from").is_hidden():
            page.get_by_role("button", name="Same event and origin").click()
    expect(page.locator("#preview")).to_contain_text("no change")
    breaches.get_by_role("button", name="Add it on another date").click()
    breaches.nth(1).get_by_label("When").fill(str(days_ago(30)))
    expect(page.get_by_text("Draft kept", exact=True)).to_be_visible()

    page.reload()
    expect(page.locator(".ticked > li")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    press(page, "Save the document")
    follow(page, "File")
    follow(page, "Open")
    expect(page.get_by_role("region", name="Text of log.txt")).to_be_visible()
    assert_accessible(page)
    told = case.documents.get().standing_reports.values_list("date", "origin")
    assert list(told) == [(days_ago(30), "Police log"), (days_ago(6), "Patrol")]


def test_files_dropped_while_another_is_being_read_are_all_taken(unit, case, visit):
    page = visit(unit.analyst, reverse("documents:new", args=[case.pk]))
    page.wait_for_load_state()
    # In one turn of the page's script, so that no answer can come between them.
    page.evaluate(f"(texts) => texts.forEach({DROP})", ["First.", "Second.", "Third."])
    expect(page.get_by_role("region", name="Text of log.txt")).to_have_text(["First.", "Second.", "Third."])
    expect(page.get_by_label("Drop its files here")).to_have_value("")


def test_a_search_does_not_hide_a_fact_that_still_needs_its_value(unit, case, visit):
    page = visit(unit.analyst, reverse("documents:new", args=[case.pk]))
    search, count = (
        page.get_by_label("Find a signal"),
        fact(page, "hostile_messages").get_by_label("How many?"),
    )
    search.fill("hostile")
    search.press("Enter")
    expect(count).to_be_visible()
    search.fill("threat")
    expect(fact(page, "order_breached")).to_be_hidden()
    expect(count).to_be_visible()
    count.fill("40")
    search.fill("tracked")
    expect(count).to_be_hidden()
