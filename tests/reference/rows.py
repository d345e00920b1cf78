"""What the cells of a report mean."""

from dataclasses import dataclass
from datetime import date, timedelta

FIRST_MONDAY = date(1970, 1, 5)
OVERRIDE_CREDIBILITY = 0.99


@dataclass(frozen=True)
class Row:
    position: int | None
    """Its place among the rows given; None for a watch's silence and for a pooled count."""
    date: date
    signal: str
    value: object
    credibility: float
    coverage: float = 1.0
    origin: str = ""
    recorded: date | None = None
    withdrawn: date | None = None
    sequence: float = 0.0
    has_recorded: bool = False
    layers: tuple = ()
    """Of a pooled count: the pool of each credibility or more, strongest first."""


def period_of(model, day):
    return (day - FIRST_MONDAY).days // model["period_days"]


def first_day(model, period):
    return FIRST_MONDAY + timedelta(period * model["period_days"])


def last_day(model, period):
    return first_day(model, period + 1) - timedelta(1)


def as_date(cell):
    return date.fromisoformat(str(cell)) if cell else None


def shares(text):
    """``a=0.6 b=0.4 c`` as ``{a: 0.6, b: 0.4, c: 1}``."""
    parts = (word.partition("=") for word in text.split())
    return {name: float(share or 1) for name, _, share in parts}


def level_shares(signal, text):
    """A category's value as one share per level, or None where an axis of its lookup is unanswered."""
    given = shares(text)
    if all(name in signal["levels"] for name in given):
        return tuple(given.get(level, 0.0) for level in signal["levels"])
    lookup = signal["lookup"]
    found = dict.fromkeys(signal["levels"], 0.0)
    for row, levels in zip(lookup["rows"], lookup["table"], strict=True):
        for column, level in zip(lookup["columns"], levels, strict=True):
            found[level] += given.get(row, 0) * given.get(column, 0)
    return tuple(found.values()) if any(found.values()) else None


def kind_of(model, signal):
    """``binary``, ``count`` and so on for a model's signal, else ``task``, ``watch``, ``opened``…"""
    return model["signals"][signal]["kind"] if signal in model.get("signals", {}) else signal.split(":")[0]


def meaning(model, signal, text):
    match kind_of(model, signal):
        case "binary" | "task":
            return {"yes": True, "y": True, "no": False, "n": False}[text.lower()]
        case "count" | "measure" | "judgement":
            return float(text)
        case "event":
            return float({"": 1, "yes": 1, "no": 0}.get(text.lower(), text))
        case "category":
            return level_shares(model["signals"][signal], text)
        case "override":
            return shares(text)
    return text


def read_row(model, position, cells):
    def given(column):
        return cells.get(column) not in (None, "")

    if given("credibility"):
        credibility = float(cells["credibility"])
    elif given("grade"):
        credibility = model["grades"][cells["grade"]]
    else:
        credibility = OVERRIDE_CREDIBILITY if cells["signal"] == "override" else model["default_credibility"]
    return Row(
        position=position,
        date=as_date(cells["date"]),
        signal=cells["signal"],
        value=meaning(model, cells["signal"], str(cells["value"]) if given("value") else ""),
        credibility=credibility,
        coverage=float(cells["coverage"]) if given("coverage") else 1.0,
        origin=cells.get("origin") or "",
        recorded=as_date(cells.get("recorded") or cells["date"]),
        withdrawn=as_date(cells.get("withdrawn")),
        sequence=float(cells.get("sequence") or 0),
        has_recorded=given("recorded"),
    )
