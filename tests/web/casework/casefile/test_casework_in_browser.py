"""An analyst works a case in Chromium."""

from playwright.sync_api import expect

from casebayes.reporting.quantities import day, out_of
from casebayes.web.casework.people.parties import add_party
from tests.web.browser import assert_accessible, follow, press
from tests.web.casework.casefile.pages import address
from tests.web.factories import days_ago, template_model


def test_report_what_if_override_withdraw_and_look_back(unit, case, visit):
    empty = f"about {out_of(case.risk)}"
    unit.add_report(case, date=days_ago(4), origin="patrol log", grade="1A")
    page = visit(unit.analyst, address("add-report", case))
    supposed = page.locator("[data-supposed] .risk")
    page.get_by_label("What is it about?").select_option(label="Venue visit")
    press(page, "Same event and origin")
    expect(page.locator("#preview")).to_contain_text("no change")
    assert_accessible(page)
    page.get_by_label("What is it about?").select_option(label="Map searches")
    page.get_by_label("How many?").fill("9")
    expect(page.locator("#preview")).to_contain_text("(×")
    previewed = supposed.inner_text()
    press(page, "Save the report")
    expect(page.locator("[data-summary]")).to_contain_text(previewed)
    assert_accessible(page)

    follow(page, "Figure")
    follow(page, "What if")
    page.get_by_role("checkbox", name="Venue visit: yes").check()
    page.get_by_role("checkbox", name="Map searches: 9").check()
    expect(supposed).to_have_text(empty)
    page.get_by_label("Pace").fill("0.05")
    expect(supposed).not_to_have_text(empty)
    assert_accessible(page)

    page.get_by_text("More", exact=True).click()
    follow(page, "Override the model")
    page.get_by_label("Preparing, %").fill("100")
    page.get_by_label("Reason").fill("The panel saw the letters.")
    press(page, "Save the override")
    expect(page.locator("[data-summary]")).to_contain_text(f"override it would be {previewed}")
    follow(page, "Withdraw")
    page.get_by_label("Reason").fill("The letters were not his.")
    press(page, "Withdraw it")
    follow(page, "File")
    expect(page.locator("del")).to_contain_text("Override")
    assert_accessible(page)

    page.get_by_label("As known on").fill(str(days_ago(10)))
    press(page, "Show")
    expect(page.locator(".timeline > li")).to_have_count(1)
    follow(page, "Overview")
    expect(page.locator("[data-part=figure]")).to_contain_text("0 reports")


def test_tabs_fit_a_tablet_and_paper_says_what_it_leaves_out(unit, case, visit):
    page = visit(unit.supervisor, f"{address('timeline', case)}?show=Notes", width=820)
    tabs = page.get_by_role("navigation", name="This case").get_by_role("link")
    assert len({tab.bounding_box()["y"] for tab in tabs.all()}) == 1

    page.emulate_media(media="print")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["File", "Timeline", "Notes"])


def test_plan_act_and_reopen_on_a_tablet(unit, case, visit):
    unit.close_case(case, on=days_ago(5))
    page = visit(unit.analyst, address("case", case), width=820)
    expect(page.locator("[data-closure]")).to_contain_text("When this case was closed")
    page.get_by_text("More", exact=True).click()
    follow(page, "Reopen the case")
    page.get_by_label("Reason").fill("He wrote again.")
    press(page, "Reopen the case")
    follow(page, "Plan")
    follow(page, "Write a plan")
    page.get_by_label("The plan").fill("Fortnightly contact.")
    page.get_by_label("Review it on").fill(str(days_ago(-14)))
    press(page, "Save")
    follow(page, "Add an action")
    page.get_by_label("What needs doing?").fill("Speak to his sister")
    page.get_by_label("By when?").fill(str(days_ago(-3)))
    press(page, "Save")
    assert_accessible(page)
    follow(page, "Mark as done")
    press(page, "Save")
    expect(page.get_by_text("Done: Speak to his sister")).to_be_visible()

    page.goto(address("edit", case))
    assert_accessible(page)
    page.get_by_label("Area").fill("Docks")
    press(page, "Save")
    expect(page.locator(".entry").first).to_have_text(f"{unit.analyst}, {day(days_ago(0))} Area was empty.")


def test_custody_and_a_safety_plan_on_a_phone(unit, visit):
    case = unit.open_case(model=template_model("stalking"))
    add_party(unit.analyst, case, "person", "Pat Example")
    page = visit(unit.analyst, address("case", case), width=390)
    follow(page, "Record a circumstance")
    check = page.get_by_label("When will you check")
    page.get_by_label("Which circumstance?").select_option(label="Has a weapon at hand")
    expect(page.locator("#preview")).to_contain_text("(×")
    expect(check).to_be_hidden()
    page.get_by_label("Which circumstance?").select_option(label="In custody")
    check.fill(str(days_ago(-7)))
    page.get_by_label("Release date").fill(str(days_ago(-30)))
    assert_accessible(page)
    press(page, "Save the circumstance")
    expect(page.locator("[data-part=circumstances]")).to_contain_text(day(days_ago(-30)))

    follow(page, "Write a safety plan")
    page.get_by_label("What is in place").fill("Locks changed.")
    page.get_by_label("Not yet warned").check()
    assert_accessible(page)
    press(page, "Save")
    follow(page, "Overview")
    expect(page.locator("[data-part=people]")).to_contain_text("Not yet warned")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
