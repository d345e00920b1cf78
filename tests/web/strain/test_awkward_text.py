"""Markup, formulas, Graphviz and Typst syntax and other alphabets stay text wherever they are shown."""

import io
import json
import shutil
import subprocess
from functools import cache

import openpyxl
import polars as pl
import pytest
import tomlkit
from django.urls import reverse

from casebayes.model.instrument import example_text
from casebayes.tables import Column, Upload, read_table
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.questionnaires.instruments import add_instrument, appraise
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.panel.services.policies import replace_policy
from tests.web.factories import WORKED_MODEL, days_ago
from tests.web.panel.helpers import POLICY
from tests.web.strain.walking import Page, fill_in_every_form, page_addresses, user_for
from tests.web.test_routes import EXPECTED

START = "=1+1"
TEXT = START + r""" <u>Ω</u>&lt; "\N"->{{7}} #x $y$ *李* @ю'"""


def labelled(text, *sections):
    tables = tomlkit.parse(text)
    for section in sections:
        for number, part in enumerate(tables[section].values()):
            part["label"], part["description"] = f"{TEXT} {number}", TEXT
    return tomlkit.dumps(tables)


def squeezed(text):
    return "".join(text.split()).casefold()


def damage_in(text):
    """Each place where the text starts, and goes on as something else. It may be cut short with a mark."""
    in_a_file = tomlkit.string(TEXT).as_string()[1:-1]
    spellings = [squeezed(each.removeprefix(START)) for each in (TEXT, in_a_file)]
    return [
        rest[:50]
        for rest in squeezed(text).split(START)[1:]
        if not any(whole.startswith(rest[: len(whole)].partition("…")[0]) for whole in spellings)
    ]


def strings_in(value):
    if isinstance(value, dict | list):
        return " ".join(map(strings_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def words_of(response, url):
    """What a reader would find in a page, its charts and graphs, or a PDF."""
    if response["Content-Type"] == "application/pdf":
        command = ["pdftotext", "-raw", "-", "-"]
        return subprocess.run(
            command, input=response.getvalue(), capture_output=True, check=True
        ).stdout.decode()
    if "html" not in response["Content-Type"]:
        return ""
    page = Page(url, response.getvalue().decode())
    assert "u" not in page.tags, url
    typed = [
        value for form in page.forms for name, value in form.values.items() if form.kinds[name] == "text"
    ]
    return " ".join([*page.texts, *typed, *(strings_in(json.loads(chart)) for chart in page.charts)])


@pytest.fixture
def awkward(unit):
    version = add_version(None, TEXT, labelled(WORKED_MODEL, "states", "tasks", "signals", "regimes"))
    unit.model = Activation.objects.create(version=version, date=days_ago(1000)).version.model
    replace_policy(unit.supervisor, unit.model, labelled(POLICY, "options", "enquiries"), 0, TEXT)
    User.objects.update(name=TEXT)
    Team.objects.filter(pk=unit.team.pk).update(name=TEXT)
    texts = dict.fromkeys(("reference", "name", "lawful_basis", "basis_fact", "area", "route"), TEXT)
    unit.case = unit.open_case(**texts, aliases=[TEXT])
    attach(unit.analyst, unit.add_report(unit.case, origin=TEXT, note=TEXT, handling="P"), "<u>Ω.txt", b"A")
    return unit


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_awkward_text_comes_out_as_it_went_in(awkward, client_for):
    unit, instrument = awkward, add_instrument(awkward.modeller, labelled(example_text(), "items"))
    appraisal = appraise(
        unit.analyst, unit.case, instrument, {}, on=days_ago(0), conclusion="routine", reasoning=TEXT
    )
    addresses, client_for = page_addresses(unit), cache(client_for)
    accepted = fill_in_every_form(addresses, unit, client_for, TEXT)
    assert len(accepted) >= 20

    supervisor, brief = client_for(unit.supervisor), addresses["briefs:new"]
    ticks = dict.fromkeys(("with_sources", "with_notes", "with_conditions", "with_people"), "on")
    answers = {
        "brief": supervisor.post(
            brief, dict.fromkeys(("recipient", "purpose", "summary", "request"), TEXT) | ticks
        ),
        "appraisal": supervisor.get(appraisal.get_absolute_url()),
        "search": supervisor.get(addresses["search:page"], {"q": "李"}),
        "people": client_for(unit.auditor).post(addresses["oversight:people"], {"name": TEXT}),
        **{
            f"{name} as a PDF": supervisor.get(addresses[name], {"pdf": ""})
            for name in ("workshop:statements", "workshop:card", "panel:landscape")
        },
        **{
            name: client_for(user_for(name, unit)).get(url, follow=True)
            for name, url in addresses.items()
            if EXPECTED[name].method == "get"
        },
    }
    words = {name: words_of(response, addresses.get(name, name)) for name, response in answers.items()}
    assert {name: found[:3] for name, text in words.items() if (found := damage_in(text))} == {}
    showing = {name for name, text in words.items() if squeezed(TEXT) in squeezed(text)}
    assert showing >= {"brief", "search", "casework:case", "panel:pack", "workshop:statements as a PDF"}

    def export(format):
        return supervisor.post(reverse("caseload:export"), {"format": format}).getvalue()

    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(export("xlsx"))).active for cell in row]
    assert {(cell.value, cell.data_type) for cell in cells if START in str(cell.value)} == {(TEXT, "s")}
    csv = export("csv")
    assert not any(cell.startswith("=") for cell in pl.read_csv(csv)["name"])
    assert TEXT in read_table(Upload("cases.csv", csv), [Column("name")]).frame["name"]
