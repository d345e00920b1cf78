"""Keeping the keys of a draft in step when something that they refer to is changed or removed."""

import copy
from typing import Any

from casebayes.errors import InputError
from casebayes.model.names import fold
from casebayes.web.modelling.workshop.elicitation.partial_model import PartialModel

_TASK_CONDITIONS = ("on", "off")


def without_part(partial: PartialModel, section: str, name: str) -> dict[str, Any]:
    """The draft less a part and each mention of it. Shares that no longer add up are left as faults."""
    left = PartialModel(copy.deepcopy(partial.data))
    tables = [left.table(section)]
    if section == "states":
        tables += [left.table("weights", sort) for sort in ("stays", "next", "tasks", "signals")]
        tables += [left.table("states", state, "next") for state in left.table("states")]
        for circumstance in left.table("circumstances"):
            rates = ("circumstances", circumstance, "rates")
            tables += [left.table(*rates), *(left.table(*rates, source) for source in left.table(*rates))]
        for where in ("tasks", "signals", "regimes"):
            for part in left.table(where):
                if where == "regimes":
                    active = left.table(where, part, "active")
                    tables += [left.table(where, part, "active", task) for task in active]
                elif not left.get(where, part, "tasks"):
                    tables.append(left.table(where, part, "active" if where == "tasks" else "given"))
                tables.append(left.table(where, part, "weight"))
    elif section == "tasks":
        tables += [left.table("regimes", regime, "active") for regime in left.table("regimes")]
        for signal in left.table("signals"):
            if name in (tasks := left.names("signals", signal, "tasks")):
                left.table("signals", signal)["tasks"] = [task for task in tasks if task != name]
                follow_tasks(left, signal)
    elif section == "signals":
        tables += [left.table("regimes", regime, "scales") for regime in left.table("regimes")]
    for table in tables:
        table.pop(name, None)
    return left.data


def follow_tasks(partial: PartialModel, signal: str) -> None:
    """A signal's numbers are by stage, or by whether a task is under way. Drop those of the other sort."""
    key, states = ("signals", signal), partial.table("states")
    by_task = bool(partial.get(*key, "tasks"))
    for table in (partial.table(*key, "given"), partial.table(*key, "weight")):
        for condition in list(table):
            of_tasks = condition in _TASK_CONDITIONS and (by_task or condition not in states)
            is_usual_weight = condition == "default" and table is not partial.get(*key, "given")
            if of_tasks != by_task and not is_usual_weight:
                del table[condition]
    if not by_task and partial.get(*key, "concealable"):
        del partial.table(*key)["concealable"]


def follow_levels(before: PartialModel, after: PartialModel, signal: str) -> None:
    """Keep each share and wording with its level, when levels are added, removed, reordered or renamed."""
    key = ("signals", signal)
    old, new = before.names(*key, "levels"), after.names(*key, "levels")
    if old == new:
        return
    gone, come = [level for level in old if level not in new], [level for level in new if level not in old]
    was = _former_names(gone, come)
    given, wording = after.table(*key, "given"), after.table(*key, "wording")
    for condition, shares in given.items():
        if isinstance(shares, list):
            by_level = dict(zip(old, shares, strict=False))
            given[condition] = [by_level.get(was.get(level, level), 0) for level in new]
    words = {level: wording.pop(level) for level in gone if level in wording}
    wording |= {level: words[earlier] for level, earlier in was.items() if earlier in words}
    renamed = {earlier: level for level, earlier in was.items()}
    for at, _ in enumerate(after.names(*key, "lookup", "table")):
        if isinstance(row := after.get(*key, "lookup", "table", at), list):
            row[:] = [renamed.get(str(cell), cell) for cell in row]


def _former_names(gone: list[str], come: list[str]) -> dict[str, str]:
    """Each renamed level's old name. Where that is in doubt, a guess would put shares on the wrong level."""
    spellings = {fold(level): level for level in gone}
    was = {level: spellings.pop(fold(level)) for level in come if fold(level) in spellings}
    gone, come = list(spellings.values()), [level for level in come if level not in was]
    if gone and come and len(gone) != len(come):
        raise InputError(
            "It is not clear which levels were renamed. Rename them and save, then add or remove others."
        )
    return was | dict(zip(come, gone, strict=False))
