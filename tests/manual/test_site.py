"""The manual as a site: it builds with no warning, lists every page, and needs no network."""

import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import casebayes
from tests.manual.pages import ROOT

pytestmark = pytest.mark.slow
DOCS = ROOT / "docs"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", DOCS, folder]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture(scope="module")
def page(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()


def addresses(site):
    return {(site / source.relative_to(DOCS)).with_suffix(".html").as_uri() for source in DOCS.rglob("*.md")}


def test_every_page_is_in_the_navigation(site, page):
    page.goto((site / "glossary.html").as_uri())
    listed = page.locator(".sidebar-drawer a").evaluate_all("links => links.map(link => link.href)")
    assert addresses(site) - {link.partition("#")[0] for link in listed} == set()


def test_every_public_name_is_in_the_python_reference(site, page):
    page.goto((site / "reference/python.html").as_uri())
    documented = page.locator("dt.sig").evaluate_all("entries => entries.map(entry => entry.id)")
    assert {f"casebayes.{name}" for name in casebayes.__all__} - set(documented) == {"casebayes.__version__"}


def test_pages_and_search_work_from_files_and_ask_no_host_for_anything(site, page):
    schemes = set()
    page.on("request", lambda request: schemes.add(urlsplit(request.url).scheme))
    for address in addresses(site):
        page.goto(address)
    page.get_by_role("textbox", name="Search").fill("retelling")
    page.keyboard.press("Enter")
    expect(page.locator("ul.search a[href*='glossary']").first).to_be_visible()
    assert schemes == {"file"}
