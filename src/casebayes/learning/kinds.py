"""The kinds of record that a log holds, in the unit's own words, and the signals that they become."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from casebayes.errors import Fault, InputError, first_few, quote, suggest
from casebayes.evidence import REPORT_COLUMNS
from casebayes.evidence.layouts import layout_of, long_table
from casebayes.evidence.own_words import Translator
from casebayes.evidence.vocabulary import fold
from casebayes.model.checks import RESERVED_SIGNALS, protected_faults
from casebayes.model.names import MAX_NAME, name_from
from casebayes.model.schema import MAX_SIGNALS
from casebayes.model.tomlfile import MAX_LABEL
from casebayes.tables import Codes, ReadOptions, Source
from casebayes.tables.grid import Grid

_CIRCUMSTANCE = "circumstance"
_NOT_KINDS = ("opened", "closed", "option", "adjust:")
_RESERVED = ("override", "task:", "judgement:", "judgment:", "watch:", "innocent:")
_ALWAYS_FEW = 100
_FEWEST_ROWS_A_KIND = 4


@dataclass(frozen=True)
class Survey:
    """What a log's columns hold, before any model reads it. Each name has its commonest spelling."""

    grid: Grid
    """The log's cells, so that it need not be loaded again."""
    name: str
    kinds: list[str]
    rows: dict[str, int]
    """How many rows each kind has."""
    circumstances: list[str]
    reserved: list[str]
    """The kinds that speak of a model's own stages, tasks or signals, such as ``override``."""
    grades: Counter[str]
    credibilities: list[float]


def survey(source: Source, options: ReadOptions | None) -> Survey:
    options = options or ReadOptions()
    layout = layout_of(source, REPORT_COLUMNS, (), options)
    table = long_table(layout, REPORT_COLUMNS, options)
    meaning, spellings = Translator(options, table.found).signal_name, Counter[str]()
    for text, count in _tally(table.columns["signal"]).items():
        spellings[" ".join(meaning(text).split())] += count
    del spellings[""]
    commonest, rows = dict[str, str](), Counter[str]()
    for text, count in spellings.most_common():
        rows[commonest.setdefault(fold(text), text)] += count
    kinds, circumstances, reserved = [], [], []
    for folded, text in sorted(commonest.items()):
        prefix, colon, _ = folded.partition(":")
        if colon and prefix == _CIRCUMSTANCE:
            circumstances.append(text.partition(":")[2].strip())
        elif prefix + colon in _RESERVED:
            reserved.append(text)
        elif prefix + colon not in _NOT_KINDS:
            kinds.append(text)
    _refuse_free_text(table.name, kinds, spellings.total())
    if protected := list(chain.from_iterable(protected_faults((), [text]) for text in kinds + circumstances)):
        faults = [Fault("signal", fault.problem, column="signal") for fault in protected]
        raise InputError(
            f"{table.name} has kinds of record that no model may use. Remove their rows.", faults
        )
    given = table.columns.get("credibility")
    credibilities = given.drop_nulls().to_list() if isinstance(given, pl.Series) else []
    grades = _tally(table.columns.get("grade"))
    by_kind = {text: rows[text] for text in kinds}
    return Survey(layout.grid, table.name, kinds, by_kind, circumstances, reserved, grades, credibilities)


def _tally(cells: Codes | pl.Series | None) -> Counter[str]:
    if not isinstance(cells, Codes):
        return Counter()
    counts = np.bincount(cells.numbers, minlength=len(cells.texts)).tolist()
    return Counter({text: count for text, count in zip(cells.texts, counts, strict=True) if text})


def _refuse_free_text(name: str, kinds: list[str], rows: int) -> None:
    too_many = len(kinds) > min(MAX_SIGNALS, max(_ALWAYS_FEW, rows // _FEWEST_ROWS_A_KIND))
    if odd := kinds if too_many else [text for text in kinds if len(text) > MAX_LABEL]:
        raise InputError(
            f"The kinds of record in {name} look like free text: {len(kinds):,} spellings in {rows:,} rows, "
            f"such as {first_few(map(quote, odd), 3)}. Group them into short kinds that each occur many "
            f"times; a few dozen is usual, and the limit is {MAX_SIGNALS:,}."
        )


def named(labels: Iterable[str], taken: Collection[str] = ()) -> dict[str, str]:
    """A name for each label, such that a row which spells the label can mean no other."""
    labels = list(labels)
    claimed = {fold(text): text for text in labels} | dict.fromkeys(
        (*RESERVED_SIGNALS, *map(fold, taken)), ""
    )
    names = {}
    for label in labels:
        stem = name = name_from(label)[: MAX_NAME - 5] or "kind"
        number = 1
        while claimed.setdefault(fold(name), label) != label:
            name = f"{stem}_{(number := number + 1)}"
        names[name] = label
    return names


def chosen(wanted: Iterable[str], known: dict[str, str], parameter: str, noun: str) -> list[str]:
    """The names of the ``known`` labels that are wanted, by name or by label."""
    spellings = {fold(name): name for name in known} | {fold(label): name for name, label in known.items()}
    found = []
    for text in wanted:
        # A kind may have a comma in it, so a list is split only if it is not one.
        for one in [text] if fold(text) in spellings else filter(None, map(str.strip, text.split(","))):
            if fold(one) not in spellings:
                problem = f"the log has no {noun} {quote(one)}; {suggest(one, known.values())}"
                raise InputError("Nothing can be learned.", [Fault(parameter, problem, parameter=parameter)])
            found.append(spellings[fold(one)])
    return list(dict.fromkeys(found))
