"""Turning a unit's own words for signals and values into the model's."""

from collections.abc import Mapping
from functools import cached_property

from casebayes.evidence.values import ShareTable, UnreadableValueError, is_word_for_events, read_words
from casebayes.evidence.vocabulary import Form, Topic, Vocabulary
from casebayes.tables import ReadOptions, parse_boolean
from casebayes.tables.recoding import word_key, word_meanings

NUMERIC_FORMS = (Form.COUNT, Form.MEASURE, Form.RATIO, Form.CHANCE, Form.RATE, Form.PACE)


class Translator:
    """Applies ``words["signal"]``, ``words["value"]`` and the codes for a missing value.

    A signal's word stands for a name, such as ``incident``, or a name and a value, such as
    ``incident=attack``. Any word that stands for ``""`` leaves its rows out.
    """

    def __init__(self, options: ReadOptions, found: Mapping[str, str] | None = None) -> None:
        self._options, self._headings = options, found or {}

    def _words(self, column: str) -> dict[str, str]:
        names = {column, word_key(self._headings.get(column, column))}
        given = (words for name, words in self._options.words.items() if word_key(name) in names)
        return {word: meaning for words in given for word, meaning in words.items()}

    @cached_property
    def signals(self) -> dict[str, str]:
        return word_meanings(self._words("signal"), ())

    @cached_property
    def values(self) -> dict[str, str]:
        return word_meanings(self._words("value"), self._options.missing)

    def signal_name(self, signal: str) -> str:
        """The name that a word in the signal column stands for, without any value."""
        meant = self.signals.get(word_key(signal)) if self.signals else None
        return signal if meant is None else meant.partition("=")[0].strip()

    def translate(
        self, vocabulary: Vocabulary | None, signal: str, value: str | None
    ) -> tuple[str, str] | None:
        """A row's signal and value as the model spells them, or None if the row is to be left out.

        ``value`` is None where the table has no such column, so that the row says the thing happened.
        What cannot be translated is returned as it is, for the caller to refuse.
        """
        if not (name := self.signal_name(signal)):
            return None
        fixed = self.signals.get(word_key(signal), "").partition("=")[2].strip()
        topic = vocabulary and vocabulary.topic(name)
        meant = "yes" if value is None else self.values.get(word_key(value), value)
        if value and not meant and not (topic and topic.form == Form.NOTHING):
            return None
        answer = parse_boolean(meant)
        if topic and not meant and topic.form == Form.START_OR_STOP and word_key(signal) in self.signals:
            answer = True  # The unit's word for a circumstance says that it began.
        if fixed and (answer is not None or not meant):
            return None if answer is False else (name, fixed)
        if not (vocabulary and topic):
            return name, meant
        for text in (meant, value):
            if text is not None and is_readable(vocabulary, topic, text):
                return name, text
        if answer is False and topic.form in (Form.INCIDENT, Form.NOTHING):
            return None
        return name, (answer is not None and _answered(vocabulary, topic, answer)) or value or ""


def is_readable(vocabulary: Vocabulary, topic: Topic, text: str) -> bool:
    """Whether a topic takes this value. A number is judged later, with the file's decimal mark."""
    if topic.form in NUMERIC_FORMS:
        return any(map(str.isdigit, text))
    if topic.form == Form.EVENT:
        return is_word_for_events(text) or any(map(str.isdigit, text))
    try:
        read_words(vocabulary.model, topic, text, ShareTable())
    except UnreadableValueError:
        return False
    return True


def _answered(vocabulary: Vocabulary, topic: Topic, happened: bool) -> str | None:
    """The value which says that a thing happened, or did not, for a topic that takes no yes or no."""
    incidents = vocabulary.model.incident_states
    if topic.form == Form.INCIDENT:
        return incidents[0] if len(incidents) == 1 else None
    if topic.form == Form.COUNT:
        return "1" if happened else "0"
    word = "start" if happened else "stop"
    return word if topic.form not in NUMERIC_FORMS and is_readable(vocabulary, topic, word) else None
