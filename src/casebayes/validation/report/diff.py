"""Two models compared key by key, in plain words. Layout, comments and spelt-out defaults do not count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from casebayes.evidence.model_cache import derived
from casebayes.model import Model
from casebayes.model.tomlfile import key_text
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Block, Bullets, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.phrases import quoted
from casebayes.reporting.quantities import counted, multiple, percent
from casebayes.reporting.text import one_line, sentence_case
from casebayes.validation.implications import Implications
from casebayes.validation.report.describe import statements

_Key = tuple[str, ...]
_PARTS = {
    "states": "stage",
    "tasks": "task",
    "signals": "signal",
    "regimes": "regime",
    "circumstances": "circumstance",
}
_TITLES = {"settings": "Settings", "grades": "Grades", "weights": "Weights"} | {
    section: f"{noun.title()}s" for section, noun in _PARTS.items()
}
_NOUNS = {
    "period_days": "length of a period, in days",
    "default_credibility": "credibility of an ungraded report",
    "learned": "record of how it was learned",
    "watch_days": "length of a watch, in days",
    "illustrative": "mark that the numbers are illustrative",
    "stay_days": "mean stay, in days",
    "phases": "number of phases in a stay",
    "incident": "mark that it is an incident",
    "dropout": "mark that it is dropping out",
    "concealable": "share that can be concealed",
    "conceals": "mark that they conceal",
    "once_per_days": "window in which a repeat counts once, in days",
    "prior": "share of newly opened cases",
    "tasks": "list of tasks",
    "levels": "list of levels",
    "most_per_period": "most events that count in a period",
    "complete": "mark that its log is complete",
    "red_flag": "mark that it is a red flag",
    "prompt": "prompt for the reader",
    "restrains": "mark that the person is held",
    "lasts_days": "time that it lasts, in days",
    "incidents": "multiplier of the rate of incidents",
}
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Difference:
    """One changed key. ``may_break`` marks a change to what stored reports may rely on."""

    section: str
    key: str
    change: Literal["added", "removed", "changed"]
    old: Any
    new: Any
    text: str
    affects_figures: bool
    may_break: bool
    silences_red_flag: bool


def differences(old: Model, new: Model) -> list[Difference]:
    found = []
    for key, before, after in _changed((), _tables(old), _tables(new)):
        if _follows_from_another(key, old, new):
            continue
        if key[0] == "states" and key[2:3] == ("next",):
            before, after = before or 0.0, after or 0.0
        elif _is_multiplier(key):
            before, after = before or 1.0, after or 1.0
            if before == after:
                continue
        change: Any = "added" if before is None else "removed" if after is None else "changed"
        section = key[0] if key[0] in _TITLES else "settings"
        text = _sentence(key, before, after, old if after is None else new, old)
        wording = (
            key[0] in ("flags", "fitted_cases", "learned")
            or key[2 if key[0] in _PARTS else 0 :][:1] in _WORDING
        )
        found.append(
            Difference(
                section,
                key_text(*key),
                change,
                before,
                after,
                text,
                not wording,
                _breaks(key, before, after),
                key[0] in _PARTS and key[2:] == ("red_flag",) and not after,
            )
        )
    return sorted(found, key=lambda one: list(_TITLES).index(one.section))


_WORDING = {
    (word,)
    for word in (
        "name",
        "label",
        "description",
        "source",
        "wording",
        "questionnaire",
        "illustrative",
        "prompt",
        "red_flag",
    )
}


def _is_multiplier(key: _Key) -> bool:
    """Whether the key holds a multiplier, which is 1 where the file leaves it out."""
    return key[:1] + key[2:3] in (("regimes", "scales"), ("circumstances", "rates"))


def _tables(model: Model) -> dict[str, Any]:
    """The model's keys, with every state, level and lookup cell under its own name."""
    data = model.model_dump()
    data["learned"] = " ".join(notice.text for notice in provenance(model) if model.learned)

    def spelt_out(table: dict[str, Any]) -> dict[str, Any]:
        return {name: table.get(name, table.get("default")) for name in model.states}

    for state in data["states"].values():
        state["next"] = {to: share for to, share in state["next"].items() if share}
    for task in data["tasks"].values():
        task["active"] = spelt_out(task["active"])
    for signal in data["signals"].values():
        given = signal["given"] if signal["tasks"] else spelt_out(signal["given"])
        signal["given"] = {
            condition: dict(zip(signal["levels"], entry, strict=True)) if isinstance(entry, list) else entry
            for condition, entry in given.items()
        }
        signal["tasks"], signal["levels"] = sorted(signal["tasks"]), sorted(signal["levels"])
        if lookup := signal["lookup"]:
            lookup["table"] = {
                f"{row} {column}": level
                for row, levels in zip(lookup["rows"], lookup["table"], strict=True)
                for column, level in zip(lookup["columns"], levels, strict=True)
            }
    return data


def _changed(key: _Key, old: Any, new: Any) -> Iterator[tuple[_Key, Any, Any]]:
    if key[:1] + key[2:3] in (("regimes", "active"), ("circumstances", "rates")) and len(key) == 4:
        old, new = old or {}, new or {}
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**new, **old}:
            yield from _changed((*key, name), old.get(name), new.get(name))
    elif old != new:
        yield key, old, new


def _follows_from_another(key: _Key, old: Model, new: Model) -> bool:
    """A removed state takes its entries with it, and a new one's need no mention under a default."""
    match key:
        case ("tasks", name, "active", state):
            table: Mapping[str, Any] = new.tasks[name].active
        case ("signals", name, "given", state) if not (old.signals[name].tasks or new.signals[name].tasks):
            table = new.signals[name].given
        case _:
            return False
    return state not in new.states or (state not in old.states and state not in table)


def _breaks(key: _Key, old: Any, new: Any) -> bool:
    match key:
        case ("states" | "tasks" | "signals" | "circumstances" | "grades", _) | ("signals", _, "lookup"):
            return new is None
        case ("signals", _, "levels") | ("signals", _, "lookup", "rows" | "columns"):
            return not set(old) <= set(new)
        case ("states", _, "incident"):
            return bool(old)
    return key[0] == "signals" and key[2:] == ("kind",)


def _sentence(key: _Key, before: Any, after: Any, model: Model, old: Model) -> str:
    def label(section: str, name: str) -> str:
        part = getattr(model, section).get(name) or getattr(old, section).get(name)
        return quoted(part.label if part else name)

    if key[0] in _PARTS and len(key) == 2:
        if after is None:
            return f"The {_PARTS[key[0]]} {label(*key)} is removed."
        own = key_text(*key) + "."
        said = [one.text for one in derived(model, statements) if f"{one.key}.".startswith(own)]
        return " ".join([f"The {_PARTS[key[0]]} {label(*key)} is new.", *said])
    if key[0] == "fitted_cases":
        return f"The record of a fit to cases up to {key[1]} is {'added' if after else 'removed'}."
    chance, rest = False, key[2:] if key[0] in _PARTS else key
    match key:
        case ("states", _, "next", to):
            what, chance = f"share going on to {label('states', to)}", True
        case ("tasks", _, "active", state):
            what, chance = f"chance of it in {label('states', state)}", True
        case ("regimes", _, "active", task, state):
            what, chance = f"own chance of {label('tasks', task)} in {label('states', state)}", True
        case ("regimes", _, "scales", scaled):
            what = f"multiplier of the rate of {label('signals', scaled)}"
        case ("circumstances", _, "rates", source, target):
            what = f"multiplier of the rate from {label('states', source)} to {label('states', target)}"
        case ("signals", name, "given", condition, *term):
            signal = model.signals[name]
            when = f"with its task {condition}" if signal.tasks else f"in {label('states', condition)}"
            chance = signal.kind in ("binary", "category")
            nouns = {
                "binary": "chance of a yes",
                "count": "mean count",
                "category": "chances",
                "event": "yearly rate",
            }
            noun = nouns.get(signal.kind, "spread")
            what = f"{'chance of ' * chance}{term[0]} {when}" if term else f"{noun} {when}"
        case ("grades", grade):
            what, chance = f"credibility of grade {grade}", True
        case ("weights", *sort):
            what = f"usual weight for {', '.join(sort)}"
        case _:
            what = _NOUNS.get(rest[0], "") if len(rest) == 1 else ""
            what = what or " ".join(rest).replace("_", " ")
            chance = rest in (("prior",), ("concealable",), ("default_credibility",))
    was, now = _value(before, chance), _value(after, chance)
    if before in (None, ""):
        verb = f"is now {now}"
    elif after in (None, ""):
        verb = f"is no longer given (it was {was})"
    elif isinstance(before, int | float) and isinstance(after, int | float) and not isinstance(before, bool):
        verb = f"{'rises' if after > before else 'falls'} from {was} to {now}"
    else:
        verb = f"changes from {was} to {now}"
    subject = f"{label(*key[:2])}: " if key[0] in _PARTS else ""
    closes_unit = "," * (len(rest) == 1 and rest[0].endswith("_days"))
    return sentence_case(f"{subject}the {what}{closes_unit} {verb}.".replace(".”.", ".”"))


def _value(value: Any, chance: bool = False) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{100 * value:.10g}%" if chance else f"{value:,.10g}"
        case Mapping():
            inside = ", ".join(f"{name} {_value(entry, chance)}" for name, entry in value.items())
            return f"({one_line(inside, _LONGEST_VALUE)})"
        case list():
            return f"({', '.join(map(str, value)) or 'none'})"
    return quoted(one_line(str(value), _LONGEST_VALUE))


def diff_summary(found: list[Difference]) -> str:
    if not found:
        return "The two models say the same."
    figures = sum(one.affects_figures for one in found)
    return f"{counted(len(found), 'difference')}, of which {figures:,} can change a figure."


def diff_document(
    found: list[Difference], models: tuple[Model, Model], implied: tuple[Implications, ...]
) -> Document:
    blocks: list[Block] = [Paragraph(diff_summary(found), lead=True)]
    if breaking := [one.text for one in found if one.may_break]:
        more = f" And {len(breaking) - 5:,} more." * (len(breaking) > 5)
        blocks.append(Notice(" ".join(breaking[:5]) + more, "Stored reports may no longer be readable"))
    if silenced := [one.text for one in found if one.silences_red_flag]:
        blocks.append(Notice(" ".join(silenced), "Some reports would no longer raise a red flag"))
    for section, title in _TITLES.items():
        if texts := [one.text for one in found if one.section == section]:
            blocks += [Heading(title), Bullets(texts)]
    old, new = implied
    pairs = [("A newly opened case", old.new_case, new.new_case)] + [
        (state.label, old.states[name], new.states[name])
        for name, state in models[1].states.items()
        if name in old.states
    ]
    if any(abs(was.risk - now.risk) > 1e-9 * was.risk for _, was, now in pairs):
        rows = [
            [name, percent(was.risk), percent(now.risk), multiple(now.risk, was.risk)]
            for name, was, now in pairs
        ]
        blocks += [
            Heading(f"The chance of an incident within {counted(new.horizon, 'day')}, before any report"),
            Table(["From entering", "Old", "New", "Change"], rows, (1, 2, 3)),
        ]
    names = dict.fromkeys(quoted(model.name) for model in models)
    return Document("What changed", blocks, " to ".join(names))
