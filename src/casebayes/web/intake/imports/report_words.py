"""A file's signals, values and grades in the words of each case's model, asking about those it lacks."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from casebayes.evidence.layouts import Layout, unread_signals
from casebayes.evidence.own_words import NUMERIC_FORMS, Translator, is_readable
from casebayes.evidence.vocabulary import Form, Topic, Vocabulary
from casebayes.model.names import spaced
from casebayes.reporting.text import sentence_case
from casebayes.tables import ReadOptions, parse_boolean
from casebayes.web.cases.models import Handling, Nature
from casebayes.web.intake.imports.questions import LEAVE_OUT, Questions
from casebayes.web.intake.referrals.meanings import signal_meanings

WORDED_COLUMNS = ("signal", "value", "grade", "handling", "nature")
_ROWS_LEFT_OUT = {LEAVE_OUT: "Leave its rows out"}
_YES_OR_NO = {"yes": "Yes: it happened, or is so", "no": "No: it was looked for and not found"}


def ask_about_headings(
    layout: Layout, vocabularies: Collection[Vocabulary], options: ReadOptions, questions: Questions
) -> None:
    """In a table with no signal column, any other column may be a signal, and some seem to be."""
    meanings = signal_meanings(vocabularies) | {LEAVE_OUT: "Not a signal"}
    likely = unread_signals(layout, options) if layout.signals else []
    header = int(layout.grid.lines[0]) - 1
    for heading in layout.grid.headings:
        if heading in layout.spare or (heading and questions.answer("signal", heading) is not None):
            questions.ask("signal", heading, meanings, header if heading in likely else None, 0)


def translate(
    rows: pl.DataFrame,
    vocabularies: dict[int, Vocabulary],
    options: ReadOptions,
    has_value: bool,
    questions: Questions,
) -> pl.DataFrame:
    """The rows whose words are all known, in the models' words. Those to be left out have a null signal.

    A row on no case is read by the first of the models that knows its signal.
    """
    words = _Words(vocabularies, options, questions)
    pair = ["model_id", "signal", "value"]
    meant = [
        (model, signal, value, *found)
        for model, signal, value, line, count in _distinct(rows, pair)
        if (found := words.report(model, signal, (value or "") if has_value else None, line, count))
    ]
    schema = {"model_id": pl.Int64} | dict.fromkeys(("signal", "value", "our_signal", "our_value"), pl.String)
    known = pl.DataFrame(meant, schema, orient="row")
    details = [(name, pl.col(name).is_null()) for name in WORDED_COLUMNS[2:] if rows[name].count()]
    answers = {
        name: [
            (model, text, ours or None)
            for model, text, line, count in _distinct(rows.filter(~is_blank), ["model_id", name])
            if (ours := words.detail(name, model, text, line, count)) is not None
        ]
        for name, is_blank in details
    }
    rows = rows.join(known, on=pair, nulls_equal=True, maintain_order="left")
    for name, found_words in answers.items():
        schema = {"model_id": pl.Int64, name: pl.String, "ours": pl.String}
        blanks = [(model, None, None) for model in (None, *vocabularies)]
        known = pl.DataFrame([*found_words, *blanks], schema, orient="row")
        rows = rows.join(known, on=["model_id", name], nulls_equal=True, maintain_order="left")
        rows = rows.with_columns(pl.col("ours").alias(name)).drop("ours")
    return rows.with_columns(signal="our_signal", value="our_value").drop("our_signal", "our_value")


def _distinct(rows: pl.DataFrame, names: list[str]) -> list[tuple]:  # type: ignore[type-arg]
    return rows.group_by(names, maintain_order=True).agg(pl.col("line").min(), pl.len()).rows()


class _Words:
    def __init__(
        self, vocabularies: dict[int, Vocabulary], options: ReadOptions, questions: Questions
    ) -> None:
        self._vocabularies, self._questions = vocabularies, questions
        self._translator = Translator(options)
        self._keeping_names = Translator(replace(options, words={"value": options.words.get("value", {})}))
        self._meanings = {
            model: signal_meanings(self._readers(model)) | _ROWS_LEFT_OUT for model in (None, *vocabularies)
        }

    def _readers(self, model: int | None) -> list[Vocabulary]:
        return list(self._vocabularies.values()) if model is None else [self._vocabularies[model]]

    def report(
        self, model: int | None, signal: str, value: str | None, line: int, rows: int
    ) -> tuple[str | None, str | None] | None:
        """A row's signal and value; two Nones if it is left out; or None if it waits on an answer."""
        readers, translator, name = self._readers(model), self._keeping_names, signal
        if readers and not any(each.topic(signal) for each in readers):
            translator = self._translator
            # One word has one meaning, even where some of its rows are under a model that lacks that signal.
            self._questions.ask("signal", signal, self._meanings[model], None, rows)
            meaning = self._questions.ask("signal", signal, self._meanings[None], line, 0)
            if meaning is None:
                self._ask_ahead(readers, value, line, rows)
                return None
            name = meaning.partition("=")[0]
        vocabulary = next((each for each in readers if each.topic(name)), None)
        found = translator.translate(vocabulary, signal, value)
        if vocabulary and value and (topic := vocabulary.topic(name)) and _is_a_word(topic, value):
            is_read = found is None or is_readable(vocabulary, topic, found[1])
            if self._questions.answer("value", value) is not None or not is_read:
                meanings = _value_meanings(vocabulary, topic)
                self._questions.ask("value", value, meanings, None, rows)
                if self._questions.answer("value", value) is None:
                    self._questions.ask("value", value, meanings, line, 0)
                    return None
        return (None, None) if found is None else (found[0], found[1] or None)

    def _ask_ahead(self, readers: list[Vocabulary], value: str | None, line: int, rows: int) -> None:
        """Offer a value beside its unknown signal, to save a second round of questions."""
        if value and not value[0].isdigit() and parse_boolean(value) is None:
            self._questions.ask("value", value, _YES_OR_NO | _ROWS_LEFT_OUT, None, rows)

    def detail(self, column: str, model: int | None, text: str, line: int, rows: int) -> str | None:
        """A grade, handling code or nature; "" for none; or None if it waits on an answer."""
        if column == "grade":
            readers = self._readers(model)
            if not readers or any(each.grade(text) for each in readers):
                return text
            meanings = {
                grade: f"{grade} (believed {credibility:.0%})"
                for each in self._readers(None)
                for grade, credibility in each.model.grades.items()
            }
        else:
            meanings = {
                value: str(label) for value, label in (Handling if column == "handling" else Nature).choices
            }
            if text.casefold() in map(str.casefold, meanings):
                return text
        return self._questions.ask(column, text, meanings | {LEAVE_OUT: "None"}, line, rows)


def _is_a_word(topic: Topic, value: str) -> bool:
    """Not a mistyped number or set of shares, which no meaning would mend."""
    if topic.form in (Form.COUNT, Form.EVENT):
        return not any(map(str.isdigit, value))
    return topic.form not in (*NUMERIC_FORMS, Form.STATE_SHARES) and "=" not in value


def _value_meanings(vocabulary: Vocabulary, topic: Topic) -> dict[str, str]:
    model = vocabulary.model
    if topic.form == Form.CATEGORY:
        own = {level: sentence_case(spaced(level)) for level in model.signals[topic.name].levels}
    elif topic.form == Form.INCIDENT:
        own = _YES_OR_NO | {name: f"Incident: {model.states[name].label}" for name in model.incident_states}
    else:
        own = _YES_OR_NO
    return own | _ROWS_LEFT_OUT
