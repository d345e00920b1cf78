import pytest
from playwright.sync_api import expect

from casebayes.learning.example import example_log
from casebayes.web.catalogue.versions import live_version
from tests.web.browser import assert_accessible, wait_for_charts
from tests.web.factories import template_model


def test_a_modeller_edits_a_stage_and_a_supervisor_puts_it_live(unit, visit, run_jobs):
    model = template_model("targeted-violence")
    case = unit.open_case(model=model)
    page = visit(unit.modeller, "/models/")
    page.get_by_role("link", name="targeted-violence, version 1", exact=True).click()
    page.get_by_role("button", name="Draft a new version").click()
    page.get_by_role("link", name="Stages").click()
    page.get_by_role("link", name="Planning").click()
    graph = page.locator("#graph")
    page.get_by_label("Preparation", exact=False).first.fill("37")
    expect(graph).to_contain_text("37%")
    expect(graph).not_to_contain_text("15 years")
    page.get_by_label("Show dropping out").check()
    expect(graph).to_contain_text("15 years")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".field-error")).to_contain_text("The shares add up to 112")
    assert_accessible(page)
    page.get_by_role("spinbutton", name="Ideation").fill("58")
    page.get_by_label("How sure are you of where they go?").select_option("30")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Overview").click()
    page.get_by_label("What has changed, and why?").fill("More go on than we thought.")
    page.get_by_role("button", name="Submit for approval").click()
    expect(page.get_by_role("heading", name="Awaiting a second person")).to_be_visible()

    page = visit(unit.supervisor, page.url, width=820)
    page.get_by_role("button", name="Preview on the caseload").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("link", name=case.reference)).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Back to the version").click()
    assert_accessible(page)
    page.get_by_label("Your reason").fill("The change is modest.")
    page.get_by_role("button", name="Approve and put live").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    expect(page.locator("h1")).to_contain_text("Live")
    assert live_version(model).definition.states["planning"].next["preparation"] == 0.37


@pytest.mark.slow
def test_a_modeller_learns_a_model_from_a_log(unit, visit, run_jobs, tmp_path):
    example_log().write_csv(log := tmp_path / "log.csv")
    page = visit(unit.modeller, "/models/")
    page.get_by_role("link", name="Learn from our records").click()
    assert_accessible(page)
    page.get_by_label("A file of records").set_input_files(log)
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    page.get_by_role("group", name="incident to predict").get_by_label("Assault").check()
    assert_accessible(page)
    page.get_by_role("button", name="Learn the model").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_jobs()
    page.get_by_label("Name of the new model").fill("Ours")
    wait_for_charts(page)
    page.get_by_role("button", name="Make this a draft").click()
    expect(page.get_by_role("heading", name="Complete")).to_be_visible()
