"""Seeded random models and histories. Values come from short lists, so that ties and edges are common."""

import random
from dataclasses import dataclass
from datetime import date, timedelta

from tests.reference.rows import first_day, period_of

COLUMNS = (
    "case",
    "date",
    "signal",
    "value",
    "grade",
    "credibility",
    "origin",
    "coverage",
    "recorded",
    "withdrawn",
    "sequence",
)
KINDS = ("binary", "category", "count", "measure")
LEVELS = ["low", "mid", "high"]
WILD = {"count": "170", "measure": "41"}
"""Values whose chance can be too small for a float."""


@dataclass(frozen=True)
class Problem:
    model: dict
    reports: list[dict]
    as_of: date
    known_at: date | None
    horizon: int


def random_problem(seed, cases=3):
    """A model, a few cases' reports in random order, and the dates to assess them at.

    Two seeds in three give a model with events and circumstances.
    """
    rng = random.Random(seed)
    model = random_model(rng)
    if seed % 3:
        model = with_events_and_circumstances(rng, model)
    as_of = rng.choice([date(2026, 6, 1)] * 9 + [date(1970, 1, 1)]) + timedelta(rng.randrange(60))
    reports = [row for number in range(cases) for row in random_history(rng, model, f"c{number}", as_of)]
    rng.shuffle(reports)
    known_at = as_of + timedelta(rng.randint(-3, 5)) if rng.random() < 0.25 else None
    return Problem(model, reports, as_of, known_at, rng.choice([1, 30, 90, 365]))


def distribution(rng, size, zeros):
    weights = [0 if zeros and rng.random() < 0.3 else rng.uniform(0.05, 1) for _ in range(size)]
    weights[rng.randrange(size)] += 0.1
    return [weight / sum(weights) for weight in weights]


def chance(rng, zeros):
    return rng.choice([0.0, 1.0]) if zeros and rng.random() < 0.3 else round(rng.uniform(0.02, 0.98), 3)


def state_table(rng, states, draw):
    named = rng.sample(list(states), rng.randint(0, len(states)))
    return ({} if len(named) == len(states) else {"default": draw()}) | {name: draw() for name in named}


def random_states(rng, period_days, zeros):
    ordinary = [f"s{i}" for i in range(rng.randint(2, 4))]
    names = ordinary + [f"x{i}" for i in range(rng.choice([0, 1, 1, 2, 2]))]
    priors = dict(zip(ordinary, distribution(rng, len(ordinary), zeros), strict=True))
    if not priors["s0"]:
        likeliest = max(priors, key=priors.get)
        priors["s0"], priors[likeliest] = priors[likeliest], 0.0
    states = {}
    for i, name in enumerate(names):
        state = (
            {"prior": priors[name]} if name in ordinary else {"incident": True, "harm": rng.choice([1, 50])}
        )
        # Each state leads to the one after it, so all can be reached and only the last can absorb.
        if name != names[-1] or rng.random() < 0.7:
            others = [other for other in names if other != name or rng.random() < 0.1]
            targets = sorted({names[(i + 1) % len(names)], *rng.sample(others, rng.randint(0, len(others)))})
            state["next"] = dict(zip(targets, distribution(rng, len(targets), zeros=False), strict=True))
            state["stay_days"] = period_days * rng.choice([0.7, 2, 5, 20, 100])
            state["phases"] = rng.choice([1, 1, 2, 3])
        states[name] = state
    if rng.random() < 0.1:
        # The last state is usually an incident, and a prior on one is allowed.
        states["s0"]["prior"] /= 2
        states[names[-1]]["prior"] = states[names[-1]].get("prior", 0) + states["s0"]["prior"]
    return dict(rng.sample(list(states.items()), len(states)))


def random_signal(rng, kind, states, tasks, period_days, zeros):
    draw = {
        "binary": lambda: chance(rng, zeros),
        "category": lambda: distribution(rng, len(LEVELS), zeros),
        "count": lambda: 0.0 if zeros and rng.random() < 0.2 else round(rng.uniform(0.1, 6), 2),
        "measure": lambda: {"mean": round(rng.uniform(-2, 4), 1), "sd": rng.choice([1.0, 1.5, 4.0])},
    }[kind]
    signal = {"kind": kind}
    if tasks and rng.random() < 0.65:
        signal["tasks"] = rng.sample(tasks, rng.randint(1, len(tasks)))
        signal["given"] = {"on": draw(), "off": draw()}
        signal["concealable"] = rng.choice([0.0, 0.4, 0.9, 1.0])
    else:
        signal["given"] = state_table(rng, states, draw)
    if kind == "count" and rng.random() < 0.5:
        signal["dispersion"] = rng.choice([0.5, 3.0])
    if kind == "category":
        signal["levels"] = LEVELS
        if rng.random() < 0.5:
            table = [[rng.choice(LEVELS) for _ in range(3)] for _ in range(2)]
            signal["lookup"] = {"rows": ["a1", "a2"], "columns": ["v1", "v2", "v3"], "table": table}
    if rng.random() < (0.1 if kind == "count" else 0.35):
        signal["once_per_days"] = rng.choice([1, period_days, 2 * period_days + 1, 5 * period_days])
    return signal


def random_regimes(rng, states, tasks, zeros):
    regimes = {}
    for i, prior in enumerate(distribution(rng, rng.randint(1, 3), zeros)):
        regime = {
            "prior": prior,
            "pace": rng.choice([1.0, 1.0, 0.5, 0.5, 3.0, 3.0, 0.0]),
            "conceals": rng.random() < 0.5,
        }
        if own := rng.sample(tasks, rng.randint(0, len(tasks))):
            keys = ["default", *states]
            regime["active"] = {
                task: {key: chance(rng, zeros) for key in rng.sample(keys, 2)} for task in own
            }
        regimes[f"r{i}"] = regime
    return regimes


def random_model(rng, zeros=None):
    """A valid model as a dict, for ``tomlkit.dumps``. With ``zeros``, some chances are exactly 0 or 1."""
    zeros = rng.random() < 0.35 if zeros is None else zeros
    period_days = rng.choice([1, 3, 7, 7, 30])
    states = random_states(rng, period_days, zeros)
    tasks = [f"t{i}" for i in range(rng.choice([0, 1, 2, 3, 3, 4]))]
    kinds = rng.sample(KINDS * 2, rng.randint(2, 5))
    model = {
        "format": 1,
        "name": "Random model",
        "period_days": period_days,
        "default_credibility": 1.0 if zeros else rng.choice([0.5, 0.8]),
        "grades": {"A": 1.0 if zeros else 0.95, "B": 0.8, "C": 0.25},
        "states": states,
        "tasks": {task: {"active": state_table(rng, states, lambda: chance(rng, zeros))} for task in tasks},
        "signals": {
            f"{kind}{i}": random_signal(rng, kind, states, tasks, period_days, zeros)
            for i, kind in enumerate(kinds)
        },
    }
    if rng.random() < 0.7:
        model["watch_days"] = rng.choice([period_days, 2 * period_days + 1, 4 * period_days])
    if rng.random() < 0.75:
        model["regimes"] = random_regimes(rng, states, tasks, zeros)
    return model


def with_events_and_circumstances(rng, model):
    """The model in format 2, with some of each."""
    states, length = model["states"], model["period_days"]
    events = {}
    for number in range(rng.choice([0, 1, 2, 3])):
        events[f"event{number}"] = {
            "kind": "event",
            "given": state_table(rng, states, lambda: rng.choice([0.002, 0.05, 0.3, 0.6]) * 365.25 / length),
            "complete": (complete := rng.random() < 0.6),
            "most_per_period": rng.choice([2, 3, 5] if complete else [1, 3]),
            "incident": (incident := rng.random() < 0.5),
        } | ({"harm": rng.choice([1, 20])} if incident else {})
    circumstances = {}
    for number in range(rng.choice([0, 2, 3, 3])):
        moves = [(name, to) for name, state in states.items() for to in state.get("next", {})]
        own = {"restrains": number == 0 or rng.random() < 0.2, "rates": {}}
        own |= {key: rng.choice([0.1, 0.5, 3.0]) for key in ("pace", "incidents") if rng.random() < 0.6}
        for name, to in rng.sample(moves, min(len(moves), rng.randint(0, 2))):
            own["rates"].setdefault(name, {})[to] = rng.choice([0.2, 4.0])
        if rng.random() < 0.5:
            own["lasts_days"] = rng.choice([1, length, 3 * length + 1, 60])
        circumstances[f"fact{number}"] = own
    model = model | {"format": 2, "signals": model["signals"] | events, "circumstances": circumstances}
    for regime in model.get("regimes", {}).values():
        regime["scales"] = {name: rng.choice([0.3, 4.0]) for name in events if rng.random() < 0.5}
    return model


def random_value(rng, signal):
    """Some of these are two spellings of one meaning."""
    values = {
        "binary": ["yes", "no", "Y", "No"],
        "category": ["low", "high", "high=1", "low=0.25 mid=0.75", "mid=0.75 low=0.25"],
        "count": ["0", "0", "1", "1", "2", "2.0", "7"],
        "measure": ["-1.5", "0", "2.5", "2.50"],
        "event": ["", "", "yes", "1", "2", "2.0", "9", "no", "0"],
    }[signal["kind"]]
    if signal["kind"] in WILD and rng.random() < 0.03:
        return WILD[signal["kind"]]
    if "lookup" in signal:
        values = [*values, "a1 v2", "v2 a1", "a2 v3", "a1=0.5 a2=0.5 v1", "a2 v1=0.25 v3=0.75", "a1", "v3"]
    return rng.choice(values)


def incident_states(model):
    return [name for name, state in model["states"].items() if state.get("incident")]


def random_subject(rng, model, favourite):
    """A row's signal and value."""
    states, signals = model["states"], model["signals"]
    incidents = incident_states(model)
    first, second = rng.sample([name for name in states if name not in incidents], 2)
    watchable = [name for name, signal in signals.items() if signal["kind"] in ("binary", "count")]
    name = favourite if rng.random() < 0.5 else rng.choice(list(signals))
    choices = [
        (12, name, random_value(rng, signals[name])),
        (1.5, "opened", ""),
        (1, "closed", ""),
        (1, f"judgement:{rng.choice(list(states))}", rng.choice(["0.2", "5", "5.0"])),
        (1.5, "override", rng.choice([first, f"{first}=0.75 {second}=0.25"])),
        (0.3, "option", "monitor"),
    ]
    if incidents:
        choices.append((1, "incident", rng.choice(incidents)))
    if model["tasks"]:
        choices.append((2, f"task:{rng.choice(list(model['tasks']))}", rng.choice(["yes", "no"])))
    if circumstances := list(model.get("circumstances", {})):
        choices.append(
            (7, f"circumstance:{rng.choice(circumstances)}", rng.choice(["start", "start", "stop"]))
        )
    if watchable:
        watched = favourite if favourite in watchable else rng.choice(watchable)
        choices.append((3, f"watch:{watched}", rng.choice(["start", "start", "start", "stop"])))
    return rng.choices(choices, [weight for weight, _, _ in choices])[0][1:]


def random_source(rng, model, signal):
    """The optional cells that say how far a row is believed and where it came from."""
    cells = {
        "grade": rng.choice(["", "", *model["grades"]]),
        "credibility": rng.choice(["", "", "", "", "0", "0.8", "1"]),
        "origin": rng.choice(["", "log", "log", "tip"]),
    }
    if model["signals"].get(signal.removeprefix("watch:"), {}).get("kind") == "count":
        cells["coverage"] = rng.choice(["", "", "0.125", "0.5"])
    return cells


def random_history(rng, model, case, as_of, most_rows=16):
    """One case's rows, as dicts of text with every one of ``COLUMNS``. A few are dated after ``as_of``."""
    length, now = model["period_days"], period_of(model, as_of)
    span = 150 if rng.random() < 0.03 else rng.choice([1, 3, 8, 14])
    days = [as_of] * rng.randint(0, 1) + [as_of + timedelta(1)] * (rng.random() < 0.2)
    for _ in range(rng.randint(1, 6)):
        period = first_day(model, now - rng.randint(0, span))
        days += [period + timedelta(rng.choice([0, length - 1, rng.randrange(length)])) for _ in range(2)]
    favourite = rng.choice(list(model["signals"]))
    rows = []
    for _ in range(rng.randint(1, most_rows)):
        day, (signal, value) = rng.choice(days), random_subject(rng, model, favourite)
        if rows and rng.random() < 0.25:
            earlier = rng.choice(rows)
            day = date.fromisoformat(earlier["date"])
            if earlier["signal"] in ("opened", "closed"):
                signal, value = rng.choice(["opened", "closed"]), ""
            else:
                signal, value = earlier["signal"], earlier["value"]
        row = dict.fromkeys(COLUMNS, "") | {"case": case, "date": str(day), "signal": signal, "value": value}
        row |= random_source(rng, model, signal)
        recorded = day
        if signal.startswith("circumstance:") and rng.random() < 0.3:
            recorded = day = day + timedelta(rng.choice([1, length, 5 * length, 40]))
            row |= {
                "date": str(day),
                "recorded": rng.choice(["", str(as_of), str(as_of - timedelta(length))]),
            }
        elif rng.random() < 0.25:
            recorded = max(day, rng.choice([*days, as_of + timedelta(2)]))
            row["recorded"] = str(recorded)
        if "circumstances" in model:
            row["sequence"] = rng.choice(["", "1", "2"])
        if rng.random() < 0.08:
            row["withdrawn"] = str(max(recorded, as_of + timedelta(rng.randint(-4, 5))))
        rows.append(row)
        if signal == "incident" and rng.random() < 0.4:
            rows.append(row | {"value": rng.choice(incident_states(model))})
        if (window := model["signals"].get(signal, {}).get("once_per_days")) and rng.random() < 0.2:
            # A chain of repeats, each near the last: only a run's first report may set its end.
            for _ in range(2):
                day -= timedelta(rng.choice([window // 2, window - 1, window]))
                rows.append(row | {"date": str(day)} | random_source(rng, model, signal))
    return rows
