"""A model on one sheet: its states, and everything that a report may say under it."""

from casebayes.model import Model, Signal
from casebayes.model.schema import Regime, Reportable
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Block, Document, Heading, Paragraph, Table
from casebayes.reporting.quantities import counted
from casebayes.validation.report.describe import circumstance_effects


def model_sheet(model: Model) -> Document:
    states = [
        [
            name,
            f"{state.label} (incident)" if state.incident else state.label,
            f"{state.prior:.3g}",
            f"{state.stay_days:,.6g}" if state.stay_days else "no end",
            ", ".join(f"{to}={chance:.3g}" for to, chance in state.next.items()),
        ]
        for name, state in model.states.items()
    ]
    signals = [[name, _marked(signal), _values(signal)] for name, signal in model.signals.items()]
    signals += [[f"task:{name}", task.label, "yes or no"] for name, task in model.tasks.items()]
    regimes = [[name, f"{kind.prior:.3g}", _meaning(kind)] for name, kind in model.regimes.items()]
    circumstances = [
        [
            f"circumstance:{name}",
            _marked(one),
            counted(one.lasts_days, "day") if one.lasts_days else "until stopped",
            "; ".join(circumstance_effects(model, name)) or "nothing",
        ]
        for name, one in model.circumstances.items()
    ]
    prompts = [
        [one.label, one.prompt]
        for one in (*model.signals.values(), *model.circumstances.values())
        if one.prompt
    ]
    grades = [f"{grade}={credibility:g}" for grade, credibility in model.grades.items()]
    blocks: list[Block] = [*provenance(model)]
    blocks += [
        Table(["Stage", "Label", "Prior", "Stay (days)", "Leads to"], states, numeric=(2, 3)),
        Table(["Signal", "Label", "Values"], signals),
        *[Table(["Start or stop", "Label", "Lasts", "Multiplies"], circumstances)] * bool(circumstances),
        *[Table(["After a report of", "The reader is told"], prompts)] * bool(prompts),
        Table(["Regime", "Prior", "Meaning"], regimes, numeric=(1,)),
        Heading("Credibility by grade"),
        Paragraph(", ".join([*grades, f"ungraded={model.default_credibility:g}"])),
    ]
    blocks += [Heading("Source"), Paragraph(model.source)] * bool(model.source)
    footer = (
        f"A period is {counted(model.period_days, 'day')}. A watch lasts {counted(model.watch_days, 'day')}."
    )
    return Document(model.name, blocks, subtitle=model.description, footer=footer)


def _marked(part: Reportable) -> str:
    words = {"incident": "incident", "restrains": "held", "red_flag": "red flag"}
    marks = [word for key, word in words.items() if getattr(part, key, False)]
    return f"{part.label} ({', '.join(marks)})" if marks else part.label


def _meaning(regime: Regime) -> str:
    scales = ", ".join(f"{name} × {scale:g}" for name, scale in regime.scales.items())
    return (regime.description or regime.label) + (f" ({scales})" if scales else "")


def _values(signal: Signal) -> str:
    if signal.kind == "event":
        return "blank or yes, or how many" + "; a complete log" * signal.complete
    if signal.kind != "category":
        return {"binary": "yes or no", "count": "a whole number", "measure": "a number"}[signal.kind]
    levels = ", ".join(signal.levels)
    if signal.lookup is None:
        return levels
    return (
        f"{levels}; or one of {', '.join(signal.lookup.rows)} with one of {', '.join(signal.lookup.columns)}"
    )
