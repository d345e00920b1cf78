"""The likelihood of a period's reports, summed over every pattern of tasks."""

import itertools
import math

import numpy as np


def for_state(table, state):
    return table[state] if state in table else table["default"]


def density(signal, given, row):
    """Counts and measures are in extended precision, so that a wild value keeps a chance above 0."""
    match signal["kind"]:
        case "binary":
            return given if row.value else 1 - given
        case "category":
            return sum(share * chance for share, chance in zip(row.value, given, strict=True))
        case "measure":
            z = (row.value - given["mean"]) / given["sd"]
            return np.exp(np.longdouble(-z * z / 2)) / (given["sd"] * math.sqrt(2 * math.pi))
    count, mean = int(row.value), np.longdouble(given * row.coverage)
    if (k := signal.get("dispersion")) is None:
        return np.exp(-mean) * math.prod(mean / (i + 1) for i in range(count))
    ways = math.prod((k + i) / (i + 1) for i in range(count))
    return ways * (k / (k + mean)) ** k * (mean / (k + mean)) ** count


def truthful_and_noise(model, regime, state, active, row):
    if row.signal.startswith("task:"):
        truthful, noise = float(active[row.signal.removeprefix("task:")] == row.value), 0.5
    elif (signal := model["signals"][row.signal]).get("tasks"):
        on, off = (density(signal, signal["given"][condition], row) for condition in ("on", "off"))
        hidden = signal.get("concealable", 0) if regime.get("conceals") else 0
        is_on = any(active[task] for task in signal["tasks"])
        truthful, noise = hidden * off + (1 - hidden) * on if is_on else off, (on + off) / 2
    else:
        by_state = {name: density(signal, for_state(signal["given"], name), row) for name in model["states"]}
        truthful = by_state[state]
        noise = sum(about.get("prior", 0) * by_state[name] for name, about in model["states"].items())
    return truthful, noise


def report_likelihood(model, regime, state, active, row):
    if row.signal.startswith("judgement:"):
        return row.value if row.signal == f"judgement:{state}" else 1
    layers = row.layers or [row]
    truthful, noise_of_all = truthful_and_noise(model, regime, state, active, layers[-1])
    total = layers[-1].credibility * truthful + (1 - layers[0].credibility) * noise_of_all
    for layer, weaker in itertools.pairwise(layers):
        truthful, noise = truthful_and_noise(model, regime, state, active, layer)
        if noise > 0:
            total += (layer.credibility - weaker.credibility) * truthful / noise * noise_of_all
    return total


def event_rate(model, regime, state, name):
    """Events a year."""
    return for_state(model["signals"][name]["given"], state) * regime.get("scales", {}).get(name, 1)


def event_likelihood(model, regime, state, row, multiplier):
    """Of one event. ``multiplier`` is that on incidents, or None if the period is not exposed."""
    signal, rate = model["signals"][row.signal], event_rate(model, regime, state, row.signal)
    mean = sum(
        about.get("prior", 0) * for_state(signal["given"], name) for name, about in model["states"].items()
    )
    if multiplier is None or not signal.get("complete"):
        return row.credibility * rate / mean + 1 - row.credibility
    trust = min(1, row.credibility / model["default_credibility"])
    return (multiplier if signal.get("incident") else 1) * (trust * rate + (1 - trust) * mean)


def exposure_likelihood(model, regime, state, days, multiplier):
    yearly = sum(
        event_rate(model, regime, state, name) * (multiplier if signal.get("incident") else 1)
        for name, signal in model.get("signals", {}).items()
        if signal.get("complete")
    )
    return np.exp(np.longdouble(-yearly * days / 365.25))


def chance_active(model, regime, task, state):
    return for_state(model["tasks"][task]["active"] | regime.get("active", {}).get(task, {}), state)


def likelihood(model, regime, state, rows):
    if not rows:
        return 1.0
    chances = {task: chance_active(model, regime, task, state) for task in model.get("tasks", {})}
    total = 0.0
    for pattern in itertools.product([False, True], repeat=len(chances)):
        active = dict(zip(chances, pattern, strict=True))
        chance = math.prod(chances[task] if active[task] else 1 - chances[task] for task in chances)
        total += chance * math.prod(report_likelihood(model, regime, state, active, row) for row in rows)
    return total
