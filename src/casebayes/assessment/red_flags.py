"""Which rows are urgent whatever the figure: those that report a part marked ``red_flag``."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence import Histories
from casebayes.evidence.model_cache import derived
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Bools, Floats, Ints
from casebayes.model import Model
from casebayes.model.names import fold
from casebayes.model.schema import Signal

_ALL_CLEAR_LEVELS = ("none", "no")


class Alarms(NamedTuple):
    """The rows that report something which has a red flag or a prompt."""

    rows: Ints
    subjects: Ints
    """A channel or, numbered on from the last channel, a circumstance."""
    is_red: Bools


class _Marks(NamedTuple):
    """Which signals and circumstances raise a flag, as arrays with an entry for each."""

    is_red: Bools
    is_marked: Bools
    all_clear: Floats
    """The value which says that nothing happened, or NaN."""
    all_clear_level: Ints
    """Likewise for a category: the place of that level, or -1."""


def alarms_in(histories: Histories) -> Alarms:
    """Grades play no part. A no, a count of 0, a level called "none" and a stop are no alarm."""
    reports, rows = histories.reports, histories.rows
    marks = derived(reports.model, _marks_of)
    if not marks.is_marked.any():
        return Alarms(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool))
    is_circumstance = rows["kind"] == Kind.CIRCUMSTANCE.value
    (places,) = (is_circumstance | (rows["kind"] == Kind.REPORT.value)).nonzero()
    subjects = rows["target"][places] + is_circumstance[places] * len(reports.vocabulary.channels)
    values, level = rows["value"][places], marks.all_clear_level[subjects]
    alarming = marks.is_marked[subjects] & (values != marks.all_clear[subjects])
    (levelled,) = (alarming & (level >= 0)).nonzero()
    alarming[levelled] = reports.shares[values[levelled].astype(np.int64), level[levelled]] < 1
    return Alarms(places[alarming], subjects[alarming], marks.is_red[subjects[alarming]])


def red_flag_positions(histories: Histories) -> Ints:
    """Where, in the reports' frame, the red flags and incidents are, however old."""
    alarms, is_red = alarms_in(histories), histories.reports.vocabulary.are_incidents(histories.rows)
    is_red[alarms.rows[alarms.is_red]] = True
    positions: Ints = histories.rows["position"][is_red].astype(np.int64)
    return positions[positions >= 0]


def alarms_on_no(signal: Signal) -> bool:
    """Whether a yes speaks against the signal's tasks, as with "respected a limit"."""
    on, off = signal.given.get("on"), signal.given.get("off")
    return signal.kind == "binary" and isinstance(on, float) and isinstance(off, float) and on < off


def _marks_of(model: Model) -> _Marks:
    unmarked = [(False, False, np.nan, -1)] * (len(Vocabulary.of(model).channels) - len(model.signals))
    signals = [
        (each.red_flag, each.red_flag or bool(each.prompt), _all_clear(each), _all_clear_level(each))
        for each in model.signals.values()
    ]
    circumstances = [
        (each.red_flag, each.red_flag or bool(each.prompt), 0.0, -1) for each in model.circumstances.values()
    ]
    return _Marks(*map(np.array, zip(*signals, *unmarked, *circumstances, strict=True)))


def _all_clear(signal: Signal) -> float:
    return np.nan if signal.kind in ("category", "measure") else float(alarms_on_no(signal))


def _all_clear_level(signal: Signal) -> int:
    return next((at for at, level in enumerate(signal.levels) if fold(level) in _ALL_CLEAR_LEVELS), -1)
