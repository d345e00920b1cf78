"""The job that checks and stores an imported file."""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from django.utils import timezone

from casebayes.errors import InputError
from casebayes.reporting.text import sentence_case
from casebayes.tables import Column, Upload, preview_table
from casebayes.tables.faults import FAULTS_KEPT
from casebayes.tables.grid import Grid
from casebayes.tables.sources import load_grid
from casebayes.web.cases.models import Batch
from casebayes.web.cases.services.validation import retry_if_stale
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.queue import Run, SupersededError, chore, task
from casebayes.web.core.site.reading import for_a_page
from casebayes.web.intake.imports import case_sheet, checked_rows, report_sheet
from casebayes.web.intake.imports.cleanup import end
from casebayes.web.intake.imports.mappings import headings_digest, mappings_of, options_of
from casebayes.web.intake.imports.models import AT_WORK, KEPT_UNTOUCHED, Import
from casebayes.web.intake.imports.questions import Questions
from casebayes.web.intake.imports.reading import CheckedImport, ImportOptions

PARAMETER_LABELS = {
    "columns": "Columns",
    "trust": "Unusual values",
    "close_today": "Closed cases with no date",
}
_PREVIEW_ROWS, _PREVIEW_CHARACTERS = 5, 60


def columns_of(sent: Import) -> tuple[Column, ...]:
    return case_sheet.COLUMNS if sent.kind == Import.Kind.CASES else report_sheet.COLUMNS


@task("import.run")
def run_import(run: Run, import_id: int) -> dict[str, str]:
    """Check a file and, if it was confirmed, store it. Faults go to the import, where erasure finds them."""
    own = Import.objects.filter(pk=import_id, job=run.job, state__in=AT_WORK)

    def finish(counts: dict[str, Any], batch: Batch | None) -> None:
        if not (run.claim.exists() and own.update(batch=batch) and end(own, counts)):
            raise SupersededError

    @retry_if_stale
    def store(sent: Import) -> None:
        checked = checked_rows.resume(sent) or _check(sent, sent.findings)
        checked.store(lambda done: run.progress(done, "Storing the rows"), finish)

    if sent := own.select_related("user").first():
        is_confirmed = sent.state == Import.State.IMPORTING
        findings: dict[str, Any] = sent.findings if is_confirmed else {}
        outcome: dict[str, Any] = {"state": Import.State.FAULTY, "counts": {}}
        began_in, kept = checked_rows.check_context(), None
        try:
            run.progress(None, "Checking every row")
            if is_confirmed:
                store(sent)
            else:
                checked = _check(sent, findings)
                if isinstance(checked, report_sheet.CheckedReports):
                    kept = checked_rows.pack(sent, checked, began_in)
                outcome = {"state": Import.State.READY, "counts": checked.counts}
        except InputError as error:
            findings |= _faults(error)
        except SupersededError:
            if own.exists():
                raise
        with writing():
            if own.update(findings=findings, choices=sent.choices, touched_at=timezone.now(), **outcome):
                sent.files.filter(basis__isnull=False).delete()
                if kept:
                    kept.save()
    return {"url": Import(pk=import_id).get_absolute_url()}


def _check(sent: Import, findings: dict[str, Any]) -> CheckedImport:
    if not (file := sent.files.filter(basis__isnull=True).first()):
        raise SupersededError
    grid = _load(sent, Upload("the file", bytes(file.data)))
    choices = ImportOptions(**sent.choices)
    preview = preview_table(grid, columns_of(sent), choices.options, _PREVIEW_ROWS)
    findings |= {
        "headings": [_storable(heading) for heading in preview.headings],
        "rows": [[_storable(cell)[:_PREVIEW_CHARACTERS] for cell in row] for row in preview.rows],
        "row_count": preview.row_count,
        "found": dict(preview.found),
        "sheet": preview.sheet,
        "sheets": list(preview.sheets),
    }
    if not preview.row_count:
        raise InputError("The file has headings but no rows.")
    sheet, questions = (
        case_sheet if sent.kind == Import.Kind.CASES else report_sheet,
        Questions(choices.words),
    )
    try:
        checked: CheckedImport = sheet.check(sent.user, grid, choices, questions)
    finally:
        findings |= {
            "questions": questions.for_the_page(),
            "signal_headings": [*map(_storable, questions.signal_headings)],
        }
    return checked


def _load(sent: Import, upload: Upload) -> Grid:
    """The file's cells. A new import takes on the newest saved mapping that was made for its headings."""
    choices, columns = ImportOptions(**sent.choices), columns_of(sent)

    @cache
    def load(sheet: str | None, encoding: str | None) -> Grid:
        return load_grid(upload, columns, replace(choices.options, sheet=sheet, encoding=encoding))

    if choices.mapping is None:
        sent.choices = {**sent.choices, "mapping": 0}
        for mapping in mappings_of(sent.user).filter(kind=sent.kind):
            with suppress(InputError):
                saved = options_of(mapping)
                if headings_digest((grid := load(saved.sheet, saved.encoding)).headings) == mapping.digest:
                    sent.choices = asdict(saved)
                    return grid
    return load(choices.sheet, choices.encoding)


def _storable(text: str) -> str:
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def _faults(error: InputError) -> dict[str, Any]:
    doubted = {
        str(remedy.parameter.value): None
        for fault in error.faults
        for remedy in fault.remedies
        if remedy.parameter.name == "trust"
    }
    error = for_a_page(error, PARAMETER_LABELS)
    faults = [
        [fault.row, fault.column or ("" if fault.row else fault.where), sentence_case(fault.problem)]
        for fault in error.faults[:FAULTS_KEPT]
    ]
    only_words = bool(faults) and all(fault.code == "unknown_word" for fault in error.faults)
    return {
        "summary": sentence_case(error.summary),
        "faults": faults,
        "total": error.total,
        "doubted": list(doubted),
        "only_words": only_words,
    }


@chore(every_seconds=600)
def discard_forgotten_files() -> None:
    idle = Import.objects.filter(touched_at__lt=timezone.now() - KEPT_UNTOUCHED, files__isnull=False)
    if ids := list(idle.exclude(job__ended_at=None, job__isnull=False).values_list("pk", flat=True)):
        end(Import.objects.filter(pk__in=ids))
