"""A model on one sheet: its states, and everything that a report may say under it."""

from casebayes.model import Model, Signal
from casebayes.reporting.cautions import illustrative
from casebayes.reporting.document import Block, Document, Heading, Paragraph, Table
from casebayes.reporting.quantities import counted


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
    signals = [[name, signal.label, _values(signal)] for name, signal in model.signals.items()]
    signals += [[f"task:{name}", task.label, "yes or no"] for name, task in model.tasks.items()]
    regimes = [
        [name, f"{kind.prior:.3g}", kind.description or kind.label] for name, kind in model.regimes.items()
    ]
    grades = [f"{grade}={credibility:g}" for grade, credibility in model.grades.items()]
    blocks: list[Block] = [*illustrative(model)]
    blocks += [
        Table(["Stage", "Label", "Prior", "Stay (days)", "Leads to"], states, numeric=(2, 3)),
        Table(["Signal", "Label", "Values"], signals),
        Table(["Regime", "Prior", "Meaning"], regimes, numeric=(1,)),
        Heading("Credibility by grade"),
        Paragraph(", ".join([*grades, f"ungraded={model.default_credibility:g}"])),
    ]
    footer = (
        f"A period is {counted(model.period_days, 'day')}. A watch lasts {counted(model.watch_days, 'day')}."
    )
    return Document(model.name, blocks, subtitle=model.description, footer=footer)


def _values(signal: Signal) -> str:
    if signal.kind != "category":
        return {"binary": "yes or no", "count": "a whole number", "measure": "a number"}[signal.kind]
    levels = ", ".join(signal.levels)
    if signal.lookup is None:
        return levels
    return (
        f"{levels}; or one of {', '.join(signal.lookup.rows)} with one of {', '.join(signal.lookup.columns)}"
    )
