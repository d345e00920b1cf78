import pytest

from casebayes.web.cases.models import Report
from tests.web.browser import assert_accessible, follow
from tests.web.factories import Unit
from tests.web.intake.imports import register as own
from tests.web.intake.imports.importer import Importer
from tests.web.intake.imports.test_moving_in import send_cases

pytestmark = pytest.mark.slow


def test_words_are_answered_and_the_import_is_undone(visit, client_for, run_jobs):
    unit = Unit()
    book, _, _ = own.register(unit.analyst)
    send_cases(Importer(client_for(unit.supervisor), run_jobs), unit, book)
    page = visit(unit.supervisor, "/cases/import/")

    def go_on(button):
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).first.click()
        run_jobs()
        page.reload()
        assert_accessible(page)

    page.get_by_label("CSV or Excel file").set_input_files({"name": "r.xlsx", "mimeType": "", "buffer": book})
    go_on("Check the file")
    page.get_by_label("Sheet").select_option("Log")
    go_on("Check again")
    for ours, heading in own.REPORT_COLUMNS.items():
        page.locator(f'[name="column:{ours}"]').select_option(heading)
    go_on("Check again")
    for word, meaning in (own.KINDS | own.FINDINGS | own.GRADES | {"Admin call": "-"}).items():
        page.get_by_label(word).first.select_option(meaning)
    go_on("Check again")
    go_on("Import")
    follow(page, "undo this import")
    page.get_by_label("Why is it being undone?").fill("The wrong file.")
    go_on("Withdraw them all")
    assert Report.objects.exclude(withdrawn=None).count() == 72
