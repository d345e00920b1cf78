"""A model's questionnaires: the signals that name one, as questions, and their answers as reports."""

from collections.abc import Mapping
from dataclasses import dataclass

from casebayes.assessment.report.labels import shares_in
from casebayes.evidence.rows import Kind
from casebayes.evidence.values import ShareTable, read_words
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.model import Model
from casebayes.model.names import spaced
from casebayes.reporting.quantities import percent
from casebayes.reporting.text import sentence_case


@dataclass(frozen=True)
class SignalQuestion:
    """``options`` maps answers to their wording, and is empty for a number. A lookup has two questions."""

    signal: str
    label: str
    hint: str
    options: Mapping[str, str]
    takes_shares: bool = False


def questionnaires_of(model: Model) -> dict[str, list[str]]:
    """Each questionnaire's signals, in the file's order."""
    found: dict[str, list[str]] = {}
    for name, signal in model.signals.items():
        if signal.questionnaire:
            found.setdefault(signal.questionnaire, []).append(name)
    return found


def questions_on(model: Model, name: str) -> list[SignalQuestion]:
    signal = model.signals[name]
    if lookup := signal.lookup:
        axes = [(lookup.rows_label, "", lookup.rows), (lookup.columns_label, "", lookup.columns)]
    else:
        answers = ["yes", "no"] if signal.kind == "binary" else signal.levels
        axes = [(sentence_case(signal.label), signal.description, answers)]
    return [
        SignalQuestion(
            name, label, hint, {a: _wording(model, name, a) for a in answers}, signal.kind == "category"
        )
        for label, hint, answers in axes
    ]


def answer_words(model: Model, signal: str, value: str) -> list[str]:
    """A stored value in the model's own wording, a line for each answer."""
    return [
        _wording(model, signal, answer) + (f" ({percent(share)})" if share < 1 else "")
        for answer, share in shares_in(value).items()
    ]


def looked_up(model: Model, signal: str, value: str) -> str:
    """What a lookup's table makes of its answers; empty for any other signal."""
    levels, topic = model.signals[signal].levels, Vocabulary.of(model).topic(signal)
    if not (model.signals[signal].lookup and topic) or shares_in(value).keys() <= set(levels):
        return ""
    table = ShareTable()
    meaning = read_words(model, topic, value, table)
    if meaning.kind == Kind.NO_EVIDENCE:
        return "One of the two answers is not known, so this is on record but is not evidence."
    shares = {_wording(model, signal, lv): s for lv, s in zip(levels, table.to_array()[0], strict=True) if s}
    named = ", ".join(f"{words} ({percent(s)})" if len(shares) > 1 else words for words, s in shares.items())
    return (
        f"Together: {named}." + " The table may understate this willingness for violence." * meaning.flagged
    )


def _wording(model: Model, signal: str, answer: str) -> str:
    return model.signals[signal].wording.get(answer) or sentence_case(spaced(answer))
