"""A model read back as plain statements for experts to dispute."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from casebayes.model import Model, Normal, Signal
from casebayes.model.names import spaced
from casebayes.model.schema import Reportable
from casebayes.model.tomlfile import key_text
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Block, Bullets, Document, Drawing, Heading, Paragraph, Table
from casebayes.reporting.graph import graph_svg, like_stages
from casebayes.reporting.head_counts import figure
from casebayes.reporting.phrases import duration, quoted
from casebayes.reporting.quantities import common_total, counted, listed, multiple, out_of, percent
from casebayes.validation.implications import Implications, IncidentOutlook

_TOPICS = {
    "states": "Stages, stays and moves",
    "tasks": "What people do at each stage",
    "signals": "What gets reported",
    "regimes": "Kinds of person",
    "circumstances": "What changes the outlook",
    "grades": "How far reports are believed",
}


@dataclass(frozen=True)
class Statement:
    """One claim that a model makes, and the ``key`` of the model file that changes it."""

    topic: str
    key: str
    text: str


def statements(model: Model) -> list[Statement]:
    makers = (_states, _tasks, _signals, _regimes, _circumstances, _grades)
    return [
        Statement(topic, key_text(*key), text)
        for topic, make in zip(_TOPICS, makers, strict=True)
        for key, text in make(model)
    ]


_Said = Iterator[tuple[tuple[str, ...], str]]


def _of_100(share: float) -> str:
    return f"{100 * share:.4g}"


def _chance(share: float) -> str:
    return f"{_of_100(share)}%"


def _period(model: Model) -> str:
    return {1: "day", 7: "week"}.get(model.period_days, f"period of {model.period_days} days")


def _sureness(model: Model, noun: str, *key: str) -> str:
    weight = model.weight_of(*key)
    return f" This is as sure as if we had seen {weight:,g} {noun}." if weight else ""


def _by_state(model: Model, table: Mapping[str, Any], words: Callable[[Any], str]) -> str:
    """A figure for each state, in words. States that share a figure are named together."""
    named: dict[str, list[str]] = {}
    for name, state in model.states.items():
        if name in table:
            named.setdefault(words(table[name]), []).append(quoted(state.label))
    parts = [f"{said} in {listed(states)}" for said, states in named.items()]
    if "default" in table and len(table) <= len(model.states):
        parts.append(f"{words(table['default'])} in {'any other' if parts else 'every'} stage")
    return "; ".join(parts)


def _states(model: Model) -> _Said:
    label = {name: quoted(state.label) for name, state in model.states.items()}
    priors = {name: state.prior for name, state in model.states.items() if state.prior}
    opening = listed([f"{_of_100(prior)} are in {label[name]}" for name, prior in priors.items()])
    sure = _sureness(model, "cases", "states", next(iter(priors)), "prior")
    yield ("states",), f"Of 100 newly opened cases, {opening}.{sure}"
    for name, state in model.states.items():
        key = ("states", name)
        if state.incident:
            yield (
                (*key, "harm"),
                f"{label[name]} is an incident, always known, with a harm of {state.harm:,g}.",
            )
        if state.stay_days is None:
            yield (*key, "next"), f"Nobody ever leaves {label[name]}."
            continue
        shape = (
            "and is as likely to end on any one day as another"
            if state.phases == 1
            else f"give or take {duration(state.stay_days / math.sqrt(state.phases))}"
        )
        sure = _sureness(model, "stays", *key, "stay_days")
        yield (
            (*key, "stay_days"),
            f"A stay in {label[name]} lasts {duration(state.stay_days)} on average, {shape}.{sure}",
        )
        onward = listed([f"{_of_100(share)} go to {label[to]}" for to, share in state.next.items() if share])
        yield (
            (*key, "next"),
            f"Of 100 who leave {label[name]}, {onward}.{_sureness(model, 'moves', *key, 'next')}",
        )
    for names in like_stages(model):
        yield ("states",), f"{listed([label[name] for name in names])} are like stages: they lead on alike."


def _tasks(model: Model) -> _Said:
    for name, task in model.tasks.items():
        chances = _by_state(model, task.active, _chance)
        yield (
            ("tasks", name, "active"),
            f"The chance of {quoted(task.label)} in any one {_period(model)} is {chances}.",
        )


def _given(signal: Signal) -> Callable[[Any], str]:
    def words(entry: Any) -> str:
        if isinstance(entry, Normal):
            return f"{entry.mean:g}, give or take {entry.sd:g},"
        if isinstance(entry, list):
            return ", ".join(
                f"{spaced(level)} {_chance(p)}" for level, p in zip(signal.levels, entry, strict=True)
            )
        return _chance(entry) if signal.kind == "binary" else f"{entry:g}"

    return words


def _signals(model: Model) -> _Said:
    for name, signal in model.signals.items():
        label, words = quoted(signal.label), _given(signal)
        opening = {
            "binary": f"The chance of a yes for {label} is",
            "count": f"The mean count of {label} in a fully watched {_period(model)} is",
            "measure": f"{label} measures",
            "category": f"{label} is rated",
            "event": f"The number of reports of {label} that reach the unit in a year is",
        }[signal.kind]
        if signal.tasks:
            tasks = " or ".join(quoted(model.tasks[task].label) for task in signal.tasks)
            on, off = words(signal.given["on"]), words(signal.given["off"])
            text = f"{opening} {on} during {tasks}, and {off} otherwise."
        else:
            text = f"{opening} {_by_state(model, signal.given, words)}."
        if signal.kind == "event":
            text += _log_rules(model, signal)
        if signal.dispersion:
            text += f" Counts come in bursts (dispersion {signal.dispersion:g})."
        if signal.concealable:
            text += f" Someone who conceals hides it {_chance(signal.concealable)} of the time."
        if signal.once_per_days:
            text += f" The same answer counts once in {counted(signal.once_per_days, 'day')}."
        if lookup := signal.lookup:
            text += (
                f" It can be looked up from {quoted(lookup.rows_label)} and {quoted(lookup.columns_label)}."
            )
        yield ("signals", name), text + _urgency(signal)


def _log_rules(model: Model, signal: Signal) -> str:
    text = f" At most {signal.most_per_period:,} count in a {_period(model)}. "
    if signal.complete:
        text += "The log is kept for every open case, so its silence is evidence."
    else:
        text += "Silence says nothing."
    return text + f" Each is an incident, with a harm of {signal.harm:,g}, and can recur." * signal.incident


def _urgency(part: Reportable) -> str:
    text = " Any report of it raises a red flag, whatever the figure." * part.red_flag
    return text + (f" The reader is told: {quoted(part.prompt)}" if part.prompt else "")


def circumstance_effects(model: Model, name: str) -> list[str]:
    """Each rate that it multiplies, such as "the rate of incidents by 2"."""
    own, label = model.circumstances[name], {key: quoted(one.label) for key, one in model.states.items()}
    multipliers = {"every rate of moving": own.pace, "the rate of incidents": own.incidents} | {
        f"the rate from {label[source]} to {label[target]}": factor
        for source, targets in own.rates.items()
        for target, factor in targets.items()
    }
    return [f"{rate} by {factor:g}" for rate, factor in multipliers.items() if factor != 1]


def _circumstances(model: Model) -> _Said:
    for name, own in model.circumstances.items():
        effects = circumstance_effects(model, name)
        text = f"{quoted(own.label)} " + (f"multiplies {listed(effects)}" if effects else "changes no rate")
        text += f", for {counted(own.lasts_days, 'day')}." if own.lasts_days else ", until it is stopped."
        text += " The person is held, so silence says nothing about them." * own.restrains
        yield ("circumstances", name), text + _urgency(own)


def _regimes(model: Model) -> _Said:
    for name, regime in model.regimes.items():
        traits = [f"move at {regime.pace:g} times the pace given above"] * (regime.pace != 1)
        traits += ["conceal what they can"] * regime.conceals
        traits += ["go about their tasks in their own way"] * bool(regime.active)
        traits += [
            f"have {scale:g} times the rate of {quoted(model.signals[signal].label)}"
            for signal, scale in regime.scales.items()
        ]
        text = f"Of 100 people, {_of_100(regime.prior)} are {quoted(regime.label)}: they "
        text += f"{listed(traits) or 'behave as described above'}."
        for task, table in regime.active.items():
            text += (
                f" Their chance of {quoted(model.tasks[task].label)} is {_by_state(model, table, _chance)}."
            )
        yield ("regimes", name), text


def _grades(model: Model) -> _Said:
    text = f"An ungraded report reflects what happened {_chance(model.default_credibility)} of the time"
    yield ("default_credibility",), f"{text}, and is otherwise noise."
    alike: dict[float, list[str]] = {}
    for grade, credibility in sorted(model.grades.items(), key=lambda item: -item[1]):
        alike.setdefault(credibility, []).append(grade)
    if alike:
        grades = "; ".join(f"{', '.join(names)}: {_chance(share)}" for share, names in alike.items())
        yield ("grades",), f"By grade, that is {grades}."
    yield (
        ("watch_days",),
        f"Silence under a watch is evidence for {counted(model.watch_days, 'day')}, unless renewed.",
    )


def outlook_sentence(model: Model, found: Implications) -> str:
    new = found.new_case
    if not new.ever:
        return "No case can reach an incident in this model, so every risk is 0."
    total = common_total([new.risk, new.risk_in_a_year])
    text = (
        f"Of newly opened cases with no reports, {out_of(new.risk, total)} have an incident within "
        f"{counted(found.horizon, 'day')}, and {out_of(new.risk_in_a_year, total)} within a year."
    )
    if new.median_days is None:
        return text
    if new.before_dropout == 1:
        half = duration(new.median_days)
        return f"{text} Nobody leaves for good, so all would in the end: half of them within {half}."
    when = "before dropping out" if _drops_out(model) else "in the end"
    return (
        f"{text} In all, {out_of(new.before_dropout, total)} have one {when}, half of them within "
        f"{duration(new.median_days)}."
    )


def _drops_out(model: Model) -> bool:
    return any(state.dropout for state in model.states.values())


def outlook_table(model: Model, found: Implications) -> Table:
    def row(label: str, outlook: IncidentOutlook, dropped: bool = False) -> list[str]:
        shares = [outlook.risk, outlook.risk_in_a_year, outlook.ever]
        cells = [percent(share) for share in shares]
        cells += ["" if dropped else percent(outlook.before_dropout)] * _drops_out(model)
        return [label, *cells, "" if dropped else duration(outlook.median_days)]

    rows = [row(state.label, found.states[name], state.dropout) for name, state in model.states.items()]
    columns = ["From entering", f"In {counted(found.horizon, 'day')}", "In a year", "Ever"]
    columns += ["Before dropping out"] * _drops_out(model) + ["Median wait"]
    caption = (
        "The chance of an incident (after one, of another). “Ever” has no time limit, not even a lifetime: "
        "it is 100% wherever nobody leaves for good."
    )
    caption += " The wait is among those who get there" + " before dropping out" * _drops_out(model) + "."
    return Table(
        columns, [row("A newly opened case", found.new_case), *rows], range(1, len(columns)), caption
    )


def _ratio(ratio: float) -> str:
    return figure(None if math.isnan(ratio) else ratio)


def _sources(model: Model) -> list[str]:
    """Each source once, after the parts that cite it."""
    citing: dict[str, list[str]] = {model.source.strip(): ["The model as a whole"]}
    for parts in (model.states, model.tasks, model.signals, model.regimes, model.circumstances):
        for part in parts.values():
            citing.setdefault(part.source.strip(), []).append(quoted(part.label))
    return [f"{listed(labels)}: {source}" for source, labels in citing.items() if source]


def describe_document(model: Model, found: Implications) -> Document:
    blocks: list[Block] = [
        Paragraph(outlook_sentence(model, found), lead=True),
        *provenance(model),
        Drawing(graph_svg(model), "The model's stages, and the moves between them."),
    ]
    if model.incident_states or model.incident_events:
        blocks += [Heading("What it implies: time to an incident"), outlook_table(model, found)]
    if found.signals:
        ends = (quoted(model.states[name].label) for name in (found.riskiest, found.safest))
        rows = [
            [
                model.signals[one.signal].label * (at == 0 or found.signals[at - 1].signal != one.signal),
                one.value,
                _ratio(one.likelihood_ratio),
                _ratio(one.ungraded_likelihood_ratio),
                "impossible" if math.isnan(one.risk) else multiple(one.risk, found.new_case.risk),
            ]
            for at, one in enumerate(found.signals)
        ]
        blocks += [
            Heading("What it implies: the weight of each report"),
            Paragraph(
                "A likelihood ratio says how many times likelier a report is while its task is under way "
                f"than otherwise, or for a signal with no task, in {' than in '.join(ends)}. A ratio of 1 "
                "says nothing. The last column is what one ungraded report does to a new case's risk."
            ),
            Table(["Signal", "Value", "Ratio if certain", "Ratio if ungraded", "Risk"], rows, (2, 3, 4)),
        ]
    if found.circumstances:
        rows = [
            [model.circumstances[name].label, percent(risk), multiple(risk, found.new_case.risk)]
            for name, risk in found.circumstances.items()
        ]
        blocks += [
            Heading("What it implies: the effect of each circumstance"),
            Table(
                ["A new case, from today with", f"Risk in {counted(found.horizon, 'day')}", "Change"],
                rows,
                (1, 2),
            ),
        ]
    said = statements(model)
    for topic, title in _TOPICS.items():
        if texts := [statement.text for statement in said if statement.topic == topic]:
            blocks += [Heading(title), Bullets(texts)]
    blocks += [Heading("Where the numbers came from"), Bullets(cited)] if (cited := _sources(model)) else []
    footer = "Each statement is a claim that the model makes. Dispute any that is wrong."
    return Document(f"What {quoted(model.name)} says", blocks, model.description, footer)
