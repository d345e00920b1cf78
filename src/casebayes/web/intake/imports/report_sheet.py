"""A file of reports. Rows for the user's cases are stored, and the rest wait in intake."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.evidence.layouts import file_columns, in_time_order, layout_of, long_table, refuse_outliers
from casebayes.evidence.own_words import NUMERIC_FORMS, Translator
from casebayes.evidence.vocabulary import Vocabulary, fold
from casebayes.tables import TypedTable
from casebayes.tables.grid import Grid
from casebayes.web.cases.models import Batch
from casebayes.web.cases.services import batches, history
from casebayes.web.cases.services.duplicates import DuplicateCheck, check_duplicates
from casebayes.web.cases.services.validation import (
    ROW_COLUMNS,
    SPELL_SIGNALS,
    check_matched_rows,
    with_case_ids,
)
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.intake.imports import report_words
from casebayes.web.intake.imports.questions import Questions
from casebayes.web.intake.imports.reading import Finish, ImportOptions, combine_errors
from casebayes.web.intake.referrals import services

COLUMNS = tuple(file_columns([column for column in ROW_COLUMNS if column.name != "sequence"]))
_LINES_NAMED = 20


@dataclass(frozen=True)
class CheckedReports:
    user: User
    team: Team | None
    duplicates: DuplicateCheck
    unmatched: pl.DataFrame
    left_out: pl.DataFrame
    spells: pl.DataFrame
    file_columns: list[str]
    """The columns that the file has."""
    watermark: batches.Watermark

    @property
    def counts(self) -> dict[str, Any]:
        new = self.duplicates.new.frame
        return {
            "new": len(new),
            "cases": new["case_id"].n_unique(),
            "history": (new["recorded"] < timezone.localdate()).sum(),
            "repeats": self.duplicates.repeats,
            "unmatched": len(self.unmatched),
            "left_out": len(self.left_out),
            "spells": len(self.spells),
            "lookalikes": len(self.duplicates.lookalikes),
            "lookalike_lines": self.duplicates.lookalikes[:_LINES_NAMED],
        }

    def store(self, progress: Callable[[float], None], finish: Finish) -> None:
        counts = self.counts

        def alongside(batch: Batch, stored: int) -> None:
            held = services.hold_reports(self.user, self.unmatched, self.team, self.file_columns, batch)
            repeats = counts["repeats"] + counts["new"] - stored + held.repeats
            finish(counts | {"new": stored, "unmatched": held.rows, "repeats": repeats}, batch)

        batches.import_rows(self.user, self.duplicates.new, progress=progress, alongside=alongside)


def check(user: User, grid: Grid, choices: ImportOptions, questions: Questions) -> CheckedReports:
    """Check every row. Words that no model knows go to ``questions``, whatever else is at fault."""
    started = batches.Watermark.now()
    vocabularies = {model.pk: Vocabulary.of(live_version(model.pk).definition) for model in usable_models()}
    table = _read(grid, choices, list(vocabularies.values()), questions)
    rows = with_case_ids(user, table.frame.with_columns(sequence=pl.lit(None, pl.Float64)))
    if not rows["model_id"].has_nulls():
        vocabularies = {
            pk: Vocabulary.of(live_version(pk).definition) for pk in rows["model_id"].unique().sort()
        }
    rows = report_words.translate(rows, vocabularies, choices.options, "value" in table.columns, questions)
    kept, left_out = _split(rows, pl.col("signal").is_not_null())
    spelt = [text for text in kept["signal"].unique() if fold(text) in SPELL_SIGNALS]
    reports, spells = _split(kept, ~pl.col("signal").is_in(spelt))
    reports = _with_plain_numbers(reports, vocabularies, table)
    matched, unmatched = _split(reports, pl.col("case_id").is_not_null())
    errors = questions.errors
    try:
        services.check_unmatched(unmatched)
    except InputError as error:
        errors.append(error)
    try:
        checked = check_matched_rows(
            history.with_dates_known(matched, choices.keep_recorded), keep_recorded=True
        )
        duplicates = check_duplicates(checked, table.found)
    except InputError as error:
        errors.append(error)
    if errors:
        raise combine_errors(errors)
    team = choices.team_of(user)
    return CheckedReports(user, team, duplicates, unmatched, left_out, spells, list(table.found), started)


def _read(
    grid: Grid, choices: ImportOptions, vocabularies: list[Vocabulary], questions: Questions
) -> TypedTable:
    """A row for each report, still in the file's own words."""
    layout = layout_of(grid, COLUMNS, vocabularies, choices.options)
    questions.signal_headings = layout.signals
    if layout.is_undecided or layout.signals:
        report_words.ask_about_headings(layout, vocabularies, choices.options, questions)
    if questions.errors:
        raise questions.errors[0]
    table = long_table(layout, COLUMNS, choices.options_without(report_words.WORDED_COLUMNS[2:]))
    if table.lines.is_empty():
        raise InputError("The file has a column for each signal, but nothing under them.")
    translator = Translator(choices.options)
    refuse_outliers(table, vocabularies, translator)
    return in_time_order(table, vocabularies, translator)


def _split(rows: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    return rows.filter(condition), rows.filter(~condition)


def _with_plain_numbers(
    rows: pl.DataFrame, vocabularies: dict[int, Vocabulary], table: TypedTable
) -> pl.DataFrame:
    """Rewrite numeric values with a decimal point, while the file's own decimal mark is still known."""
    numeric = pl.lit(False)
    for pk, vocabulary in vocabularies.items():
        names = [s for s in rows["signal"].unique() if (t := vocabulary.topic(s)) and t.form in NUMERIC_FORMS]
        numeric |= (pl.col("model_id") == pk) & pl.col("signal").is_in(names)
    # With no model to say which values are numbers, take those with a digit on each side of a mark.
    numeric |= pl.col("model_id").is_null() & pl.col("value").str.contains(r"^[-+]?\d[\d.,]*[.,]\d+$")
    numbers = table.numbers(rows.select(pl.when(numeric).then("value")).to_series())
    return rows.with_columns(value=pl.coalesce(numbers.cast(pl.String).str.strip_suffix(".0"), "value"))
