import re

import pytest

from tests.manual.pages import FENCED, PAGES


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_to_a_file_and_heading(name):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(PAGES[name]))
    assert [link for link in links if not leads_somewhere(PAGES[name], link)] == []
