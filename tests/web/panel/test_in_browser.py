from playwright.sync_api import expect

from casebayes.web.cases.attention import ReasonKind, raise_reason
from tests.web.browser import assert_accessible
from tests.web.panel.helpers import open_team, url


def test_a_supervisor_pins_adopts_decides_and_edits_the_policy(visit, unit):
    raise_reason(open_team(unit)["Damson"], ReasonKind.RED_FLAG, 1, "Made a threat")
    page = visit(unit.supervisor, url("home"), width=820)
    page.get_by_label(unit.analyst.name).check()
    page.get_by_role("button", name="Start the meeting").click()
    page.get_by_role("link", name="Record on DAMSON-1").click()
    page.get_by_label("What was decided?").fill("Visit today")
    page.get_by_label("Why?").fill("He named the day.")
    assert_accessible(page)
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_text("Decided: Visit today")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Allocation", exact=True).click()
    page.get_by_role("link", name="Rule on BIRCH-1").last.click()
    page.get_by_label("Option", exact=True).select_option("investigate")
    page.get_by_label("Reason").fill("Seen nearby.")
    page.get_by_role("button", name="Make the ruling").click()
    expect(page.get_by_text("ASH-1 to support")).to_be_in_viewport()
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 820

    page.get_by_role("link", name="Check and adopt").click()
    page.get_by_label("The panel has considered").check()
    page.get_by_text("Record a dissent").click()
    page.get_by_label("Who disagrees").fill("R. Lind")
    page.get_by_label("Their view").fill("We need a second field team.")
    assert_accessible(page)
    page.get_by_role("button", name="Adopt the plan").click()
    expect(page.get_by_text("R. Lind: We need a second field team.")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="ASH-1").first.click()
    page.get_by_label("Investigate (advised)").check()
    page.get_by_label("Reason").fill("A team has come free.")
    page.get_by_role("button", name="Record the decision").click()
    expect(page.get_by_text("A team has come free.")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("link", name="Change support").click()
    page.get_by_label("Cost to the team").fill("-1")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.get_by_role("alert")).to_contain_text("expected at least 0")
    assert_accessible(page)
    page.get_by_label("Cost to the team").fill("2")
    page.get_by_label("Cost to the team").press("Enter")
    expect(page.get_by_text("Version 2 of the policy is live.")).to_be_visible()

    for tab in ("In force", "Minutes and plans", "Landscape"):
        page.get_by_role("link", name=tab, exact=True).click()
        page.wait_for_load_state()
        assert_accessible(page)
