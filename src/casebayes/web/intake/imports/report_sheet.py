"""A file of reports. Rows for the user's cases are stored, and the rest wait in intake."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from casebayes.assessment.report.labels import signal_label
from casebayes.errors import InputError
from casebayes.evidence.vocabulary import Form, Vocabulary, fold
from casebayes.tables import Table
from casebayes.web.cases.services import batches
from casebayes.web.cases.services.duplicates import DuplicateCheck, check_duplicates
from casebayes.web.cases.services.validation import (
    ROW_COLUMNS,
    SPELL_SIGNALS,
    check_matched_rows,
    with_case_ids,
)
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.intake.imports.reading import ImportOptions, combine_errors
from casebayes.web.intake.referrals import services

COLUMNS = tuple(column for column in ROW_COLUMNS if column.name != "sequence")
MOST_NAMES_MAPPED = 100
_NUMBERS = (Form.COUNT, Form.MEASURE, Form.RATIO, Form.CHANCE, Form.RATE, Form.PACE)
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
            "repeats": self.duplicates.repeats,
            "unmatched": len(self.unmatched),
            "left_out": len(self.left_out),
            "spells": len(self.spells),
            "lookalikes": len(self.duplicates.lookalikes),
            "lookalike_lines": self.duplicates.lookalikes[:_LINES_NAMED],
        }

    def store(self, progress: Callable[[float], None], finish: Callable[[dict[str, Any]], None]) -> None:
        counts = self.counts

        def alongside(stored: int) -> None:
            held = services.hold_reports(self.user, self.unmatched, self.team, self.file_columns)
            repeats = counts["repeats"] + counts["new"] - stored + held.repeats
            finish(counts | {"new": stored, "unmatched": held.rows, "repeats": repeats})

        batches.import_rows(self.user, self.duplicates.new, progress=progress, alongside=alongside)


def check(user: User, table: Table, choices: ImportOptions, findings: dict[str, Any]) -> CheckedReports:
    """Check every row. The signal names that need mapping are noted in ``findings``, faults or not."""
    started = batches.Watermark.now()
    rows = with_case_ids(user, table.frame.with_columns(sequence=pl.lit(None, pl.Float64)))
    models = rows["model_id"].drop_nulls().unique()
    vocabularies = {pk: Vocabulary.of(live_version(pk).definition) for pk in models}
    findings |= _to_map(rows, vocabularies)
    kept, left_out = _split(_mapped(rows, vocabularies, choices.signals), pl.col("signal") != "")
    spelt = [text for text in kept["signal"].unique() if fold(text) in SPELL_SIGNALS]
    reports, spells = _split(kept, ~pl.col("signal").is_in(spelt))
    reports = _with_plain_numbers(reports, vocabularies, table)
    matched, unmatched = _split(reports, pl.col("case_id").is_not_null())
    errors = []
    try:
        services.check_unmatched(unmatched)
    except InputError as error:
        errors.append(error)
    try:
        checked = check_matched_rows(matched, keep_recorded=choices.keep_recorded)
        duplicates = check_duplicates(checked, table.found)
    except InputError as error:
        errors.append(error)
    if errors:
        raise combine_errors(errors)
    team, file_columns = choices.team_of(user), list(table.found)
    return CheckedReports(user, team, duplicates, unmatched, left_out, spells, file_columns, started)


def _split(rows: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    return rows.filter(condition), rows.filter(~condition)


def _spellings(rows: pl.DataFrame) -> list[tuple[int, str]]:
    return rows.select("model_id", "signal").drop_nulls().unique(maintain_order=True).rows()


def _to_map(rows: pl.DataFrame, vocabularies: dict[int, Vocabulary]) -> dict[str, Any]:
    unknown = [(pk, text) for pk, text in _spellings(rows) if not vocabularies[pk].topic(text)]
    names = list(dict.fromkeys(text for _, text in unknown if "\0" not in text and len(text) <= 200))
    offered = {
        signal: signal_label(signal, vocabularies[pk].model)
        for pk in {pk for pk, _ in unknown}
        for signal in (*vocabularies[pk].model.signals, "incident")
    }
    return {
        "unknown": names[:MOST_NAMES_MAPPED],
        "signals": sorted(offered.items(), key=lambda pair: pair[1]),
    }


def _mapped(rows: pl.DataFrame, vocabularies: dict[int, Vocabulary], signals: dict[str, str]) -> pl.DataFrame:
    """Rename signals, except on cases whose own model knows the file's name."""
    known = [(pk, text, text) for pk, text in _spellings(rows) if vocabularies[pk].topic(text)]
    own = pl.DataFrame(known, {"model_id": pl.Int64, "signal": pl.String, "own": pl.String}, orient="row")
    rows = rows.join(own, on=["model_id", "signal"], how="left", maintain_order="left")
    return rows.with_columns(signal=pl.coalesce("own", pl.col("signal").replace(signals))).drop("own")


def _with_plain_numbers(
    rows: pl.DataFrame, vocabularies: dict[int, Vocabulary], table: Table
) -> pl.DataFrame:
    """Rewrite numeric values with a decimal point, while the file's own decimal mark is still known."""
    numeric = pl.lit(False)
    for pk, vocabulary in vocabularies.items():
        names = [s for s in rows["signal"].unique() if (t := vocabulary.topic(s)) and t.form in _NUMBERS]
        numeric |= (pl.col("model_id") == pk) & pl.col("signal").is_in(names)
    # With no model to say which values are numbers, take those with a digit on each side of a mark.
    numeric |= pl.col("model_id").is_null() & pl.col("value").str.contains(r"^[-+]?\d[\d.,]*[.,]\d+$")
    numbers = table.numbers(rows.select(pl.when(numeric).then("value")).to_series())
    return rows.with_columns(value=pl.coalesce(numbers.cast(pl.String).str.strip_suffix(".0"), "value"))
