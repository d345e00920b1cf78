"""The rules between a model file's keys.

They run on a draft, in which a value of the wrong type is ``None``, so that one pass finds every fault.
A rule that needs such a value is skipped: the value has been reported already.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from casebayes.errors import Fault, quote
from casebayes.model.names import fold, name_faults, repeat_faults, unknown_faults
from casebayes.model.protected import protected_trait
from casebayes.model.schema import DAYS_PER_YEAR, DEFAULT, MAX_PHASES, MOST_PER_PERIOD, Signal
from casebayes.model.tomlfile import MAX_LABEL, Draft, Key, key_fault, present, sections

# A hair over the promised 1e-6, so that 0.333333 three times passes despite rounding.
SUM_TOLERANCE = 1.000001e-6
RESERVED_SIGNALS = ("opened", "closed", "incident", "override", "option")

_GIVEN_SHAPES: dict[str, tuple[Any, str]] = {
    "binary": (int | float, "a number, the chance of yes"),
    "category": (list, "a list with a probability for each level"),
    "count": (int | float, "a number, the mean count in a fully watched period"),
    "event": (int | float, "a number, the reports that reach the unit in a year"),
    "measure": (dict, "a table such as { mean = 5, sd = 2 }"),
}
_KEYS_OF_ONE_KIND = {"levels": "category", "lookup": "category", "dispersion": "count"} | dict.fromkeys(
    ("most_per_period", "complete", "incident", "harm"), "event"
)
_ROOM_FOR_EVENTS = 3
"""A complete log's cap is at least this many times its mean, so that the cap seldom cuts a count short."""


def model_faults(draft: Draft) -> Iterator[Fault]:
    """The faults that involve several keys of a model file, which checking each alone would miss."""
    states, tasks = sections(draft, "states"), sections(draft, "tasks")
    signals, regimes = sections(draft, "signals"), sections(draft, "regimes")
    yield from _grade_faults(draft.get("grades") or {})
    yield from _part_faults("states", states, reserved=[DEFAULT])
    yield from _state_faults(states)
    yield from _part_faults("tasks", tasks)
    for name, task in tasks.items():
        yield from _by_state_faults(("tasks", name, "active"), task.get("active"), states)
    yield from _part_faults("signals", signals, reserved=RESERVED_SIGNALS)
    for name, signal in signals.items():
        yield from _signal_faults(("signals", name), signal, states, tasks)
    yield from _part_faults("regimes", regimes)
    yield from _regime_faults(regimes, states, tasks)
    yield from _event_faults(draft, signals, regimes)
    yield from _circumstance_faults(sections(draft, "circumstances"), states)
    if states:
        yield from _weight_faults(draft, [*states, DEFAULT])


def _sum_faults(key: Key, values: Iterable[float | None], what: str = "probabilities") -> Iterator[Fault]:
    values = list(values)
    numbers = present(values)
    if len(numbers) == len(values) and abs((total := math.fsum(numbers)) - 1) > SUM_TOLERANCE:
        yield key_fault(key, f"the {what} sum to {total:.9g}; expected 1", "sum", total)


def protected_faults(key: Key, wordings: Iterable[str | None]) -> Iterator[Fault]:
    for wording in present(wordings):
        if trait := protected_trait(wording[:MAX_LABEL]):
            problem = f"{quote(wording)} names {trait}, a protected trait or a proxy for one"
            yield key_fault(key, f"{problem}; a model may predict only from conduct")
            return


def _part_faults(section: str, parts: dict[str, Draft], reserved: Collection[str] = ()) -> Iterator[Fault]:
    yield from name_faults((section,), parts, reserved)
    for name, part in parts.items():
        yield from protected_faults((section, name), [name, part.get("label")])


def _grade_faults(grades: Collection[str]) -> Iterator[Fault]:
    for grade in grades:
        if not grade.strip() or not grade.isprintable():
            yield key_fault(("grades", grade), "a grade needs a printable name; see default_credibility")
    yield from repeat_faults(("grades",), grades)


def _by_state_faults(
    key: Key, table: Collection[str] | None, states: Collection[str], *, whole: bool = True
) -> Iterator[Fault]:
    if table is None or not states:
        return
    yield from unknown_faults(key, table, [*states, DEFAULT], "state")
    if whole and DEFAULT not in table and (missing := [quote(name) for name in states if name not in table]):
        listed = ", ".join(missing[:5]) + (f" and {len(missing) - 5} more" if len(missing) > 5 else "")
        yield key_fault(key, f"has no entry for {listed}; name each state, or give a default")


def _state_faults(states: dict[str, Draft]) -> Iterator[Fault]:
    if not states:
        return
    yield from _sum_faults(("states",), [state.get("prior", 0) for state in states.values()], "priors")
    for name, state in states.items():
        if moves := state.get("next"):
            yield from unknown_faults(("states", name, "next"), moves, states, "state")
            yield from _sum_faults(("states", name, "next"), moves.values())
            if "stay_days" not in state:
                yield key_fault(
                    ("states", name, "stay_days"), "is required where a state has a next", "missing"
                )
    if (phases := sum(state.get("phases") or 1 for state in states.values())) > MAX_PHASES:
        yield key_fault(("states",), f"has {phases:,} phases in all; the limit is {MAX_PHASES}")
    yield from _unreachable_faults(states)


def _unreachable_faults(states: dict[str, Draft]) -> Iterator[Fault]:
    # A faulty prior or probability is given the benefit of the doubt.
    reached = [name for name, state in states.items() if state.get("prior", 0) != 0]
    if not reached or any(state.get("next", {}) is None for state in states.values()):
        return
    for name in reached:
        moves = states[name].get("next", {})
        reached += [to for to in states if moves.get(to, 0) != 0 and to not in reached]
    for name in states:
        if name not in reached:
            yield key_fault(("states", name), "is unreachable: it has no prior, and no path leads to it")


def _regime_faults(
    regimes: dict[str, Draft], states: Collection[str], tasks: Collection[str]
) -> Iterator[Fault]:
    if regimes:
        yield from _sum_faults(("regimes",), [regime.get("prior") for regime in regimes.values()], "priors")
    for name, regime in regimes.items():
        key, tables = ("regimes", name, "active"), regime.get("active") or {}
        yield from unknown_faults(key, tables, tasks, "task")
        for task, table in tables.items():
            yield from _by_state_faults((*key, task), table, states, whole=False)


def _event_faults(draft: Draft, signals: dict[str, Draft], regimes: dict[str, Draft]) -> Iterator[Fault]:
    events = {name: signal for name, signal in signals.items() if signal.get("kind") == "event"}
    if draft.get("format") == 1 and (events or draft.get("circumstances")):
        yield key_fault(("format",), "is 1; a model with event signals or circumstances needs 2")
    for name, regime in regimes.items():
        yield from unknown_faults(
            ("regimes", name, "scales"), regime.get("scales") or {}, events, "event signal"
        )
    for name, signal in events.items():
        for key in ("tasks", "once_per_days"):
            if signal.get(key):
                yield key_fault(("signals", name, key), "does not apply to an event signal")
        if signal.get("incident") and sections(draft, "states").get(name, {}).get("incident"):
            yield key_fault(
                ("signals", name), "is also an incident state; results could not tell the two apart"
            )
        rates = [rate for rate in (signal.get("given") or {}).values() if isinstance(rate, int | float)]
        most = signal.get("most_per_period", MOST_PER_PERIOD)
        least = least_cap(max(rates, default=0), draft.get("period_days") or 0)
        if signal.get("complete") and most is not None and most < least:
            problem = (
                f"is {most}; a complete log with up to {max(rates):g} events a year needs at least {least}"
            )
            yield key_fault(("signals", name, "most_per_period"), problem)


def least_cap(yearly_rate: float, period_days: int) -> int:
    """The smallest ``most_per_period`` that a complete log with this largest rate may have."""
    return math.ceil(_ROOM_FOR_EVENTS * yearly_rate * period_days / DAYS_PER_YEAR)


def _circumstance_faults(circumstances: dict[str, Draft], states: dict[str, Draft]) -> Iterator[Fault]:
    yield from _part_faults("circumstances", circumstances)
    for name, circumstance in circumstances.items():
        key, rates = ("circumstances", name, "rates"), circumstance.get("rates") or {}
        yield from unknown_faults(key, rates, states, "state")
        for source, targets in rates.items():
            if source in states and (moves := states[source].get("next", {})) is not None:
                yield from unknown_faults((*key, source), targets or {}, moves, "next state")


def _weight_faults(draft: Draft, states: list[str]) -> Iterator[Fault]:
    tables: dict[Key, tuple[Any, list[str]]] = {
        ("weights", sort): (weights, [*states, "on", "off"] if sort == "signals" else states)
        for sort, weights in (draft.get("weights") or {}).items()
    }
    for section in ("tasks", "signals", "regimes"):
        for name, part in sections(draft, section).items():
            entries = ["on", "off", DEFAULT] if part.get("tasks") else states
            # States that share a default share one number, and so one weight.
            if DEFAULT in (own := part.get("active" if section == "tasks" else "given") or {}):
                entries = list(own)
            tables[section, name, "weight"] = part.get("weight"), entries
    for key, (weights, entries) in tables.items():
        if isinstance(weights, dict):
            yield from unknown_faults(key, weights, entries, "entry")


def _signal_faults(
    key: Key, signal: Draft, states: Collection[str], tasks: Collection[str]
) -> Iterator[Fault]:
    given, own_tasks = signal.get("given"), signal.get("tasks", [])
    if own_tasks:
        yield from unknown_faults((*key, "tasks"), present(own_tasks), tasks, "task")
        yield from repeat_faults((*key, "tasks"), present(own_tasks))
        if given is not None and set(given) != {"on", "off"}:
            keys = ", ".join(map(quote, list(given)[:5])) or "nothing"
            problem = f"has {keys}; a signal with tasks needs just 'on' and 'off'"
            yield key_fault((*key, "given"), problem, None if given else "missing")
    elif own_tasks is not None:
        if given and set(given) == {"on", "off"} and not set(given) <= set(states):
            yield key_fault((*key, "tasks"), "is required where given is keyed by on and off", "missing")
        else:
            yield from _by_state_faults((*key, "given"), given, states)
        if signal.get("concealable"):
            yield key_fault((*key, "concealable"), "applies only to a signal with tasks")
    if kind := signal.get("kind"):
        yield from _kind_faults(key, signal, kind)


def _a(kind: str) -> str:
    return f"an {kind}" if kind == "event" else f"a {kind}"


def _kind_faults(key: Key, signal: Draft, kind: str) -> Iterator[Fault]:
    for name, its_kind in _KEYS_OF_ONE_KIND.items():
        if kind != its_kind and signal.get(name) and signal[name] != Signal.model_fields[name].default:
            yield key_fault(
                (*key, name), f"applies only to {_a(its_kind)} signal, and this is {_a(kind)} signal"
            )
    for condition, entry in (signal.get("given") or {}).items():
        if entry is not None:
            yield from _given_faults((*key, "given", condition), entry, kind, signal.get("levels"))
    if kind == "category":
        yield from _category_faults(key, signal)
    else:
        values = ["yes", "no"] if kind == "binary" else []
        yield from unknown_faults((*key, "wording"), signal.get("wording") or {}, values, "value")


def _given_faults(key: Key, entry: Any, kind: str, levels: list[str] | None) -> Iterator[Fault]:
    shape, expected = _GIVEN_SHAPES[kind]
    if not isinstance(entry, shape):
        yield key_fault(key, f"for {_a(kind)} signal, expected {expected}")
    elif kind == "event" and entry == 0:
        yield key_fault(key, "is 0; expected a rate above 0, since an event can be reported at any stage")
    elif kind == "binary" and entry > 1:
        yield key_fault(key, f"is {entry}; expected a probability, at most 1")
    elif kind == "category" and levels and len(entry) != len(levels):
        yield key_fault(key, f"has {len(entry)} probabilities for {len(levels)} levels")
    elif kind == "category":
        yield from _sum_faults(key, entry)


def _category_faults(key: Key, signal: Draft) -> Iterator[Fault]:
    if signal.get("levels", []) == []:
        yield key_fault((*key, "levels"), "is required for a category signal", "missing")
    levels, lookup = present(signal.get("levels")), signal.get("lookup") or {}
    rows, columns = present(lookup.get("rows")), present(lookup.get("columns"))
    yield from name_faults((*key, "levels"), levels)
    yield from protected_faults((*key, "levels"), levels)
    if lookup:
        yield from _lookup_faults((*key, "lookup"), lookup, levels)
    if levels and signal.get("lookup", {}) is not None:
        values = dict.fromkeys([*levels, *rows, *columns])
        yield from unknown_faults((*key, "wording"), signal.get("wording") or {}, values, "value")


def _lookup_faults(key: Key, lookup: Draft, levels: list[str]) -> Iterator[Fault]:
    rows, columns, table = lookup.get("rows"), lookup.get("columns"), lookup.get("table")
    answers = [*present(rows), *present(columns)]
    yield from name_faults(key, answers)
    yield from protected_faults(key, [*answers, lookup.get("rows_label"), lookup.get("columns_label")])
    for answer in answers:
        if fold(answer) in map(fold, levels):
            yield key_fault(key, f"{quote(answer)} is both an answer and a level; a report could mean either")
    if rows and table is not None and len(table) != len(rows):
        yield key_fault((*key, "table"), f"has {len(table)} rows; expected {len(rows)}, one for each of rows")
    for place, cells in enumerate(table or []):
        if columns and cells is not None and len(cells) != len(columns):
            yield key_fault((*key, "table", place), f"has {len(cells)} entries for {len(columns)} columns")
        if levels:
            yield from unknown_faults((*key, "table", place), dict.fromkeys(present(cells)), levels, "level")
    if rows and columns:
        for cell in present(lookup.get("flagged")):
            row, _, column = cell.partition(" ")
            if row not in rows or column not in columns:
                expected = f"expected a row and a column, such as {quote(f'{rows[0]} {columns[0]}')}"
                yield key_fault((*key, "flagged"), f"unknown cell {quote(cell)}; {expected}")
