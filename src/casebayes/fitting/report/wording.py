"""A model's numbers, and the histories behind a fit, in plain words."""

from collections.abc import Sequence

from casebayes.evidence.follow_up import LeftOut
from casebayes.fitting.estimation import ImpossibleRow, Used
from casebayes.fitting.influence import DominantRow
from casebayes.model import Model
from casebayes.model.schema import DEFAULT
from casebayes.reporting.document import Block, Bullets, Heading, Paragraph, Table
from casebayes.reporting.quantities import counted, day, listed
from casebayes.reporting.text import one_line, sentence_case
from casebayes.uncertainty.parameters import Key

ROWS_SHOWN = 10
_TERMS = {"mean": "mean", "sd": "spread"}


def number_label(key: Key, model: Model, longest_name: int | None = None) -> str:
    """What the number at a key of the model file is, such as "Planning: mean stay"."""

    def state(name: str) -> str:
        return "other stages" if name == DEFAULT else f"‘{model.states[name].label}’"

    label = sentence_case(one_line(getattr(model, key[0])[key[1]].label, longest_name))
    match key[0], *key[2:]:
        case ("states", "prior"):
            return f"{label}: share of new cases"
        case ("states", "stay_days"):
            return f"{label}: mean stay"
        case ("states", "next", target):
            return f"{label}: share who go on to {state(target)}"
        case ("tasks", "active", where):
            return f"{label}: under way in {state(where)}"
        case ("signals", "concealable"):
            return f"{label}: share that can be hidden"
        case ("signals", "given", condition, *term):
            signal = model.signals[key[1]]
            usual = {"count": "mean count", "event": "yearly rate"}.get(signal.kind, "chance of yes")
            what = f"chance of ‘{term[0]}’" if signal.levels else _TERMS[term[0]] if term else usual
            return f"{label}: {what} " + (
                f"with the task {condition}" if signal.tasks else f"in {state(condition)}"
            )
        case ("regimes", "active", task, where):
            return f"{sentence_case(model.tasks[task].label)}: under way in {state(where)}, if ‘{label}’"
        case ("regimes", "scales", scaled):
            return f"{label} regime: multiplier of ‘{model.signals[scaled].label}’"
        case ("circumstances", "rates", source, target):
            return f"{label}: multiplier from {state(source)} to {state(target)}"
        case ("circumstances", multiplied):
            return f"{label}: multiplier of {multiplied}"
        case ("regimes", "pace"):
            return f"{label} regime: pace"
    return f"{label} regime: share of cases"


def number_words(key: Key, model: Model, *values: float) -> str:
    """A number, or a range, in its own unit."""
    is_amount = key[2] == "given" and model.signals[key[1]].kind in ("count", "measure", "event")
    if is_amount or key[0] == "circumstances" or key[2] in ("stay_days", "pace", "scales"):
        return " to ".join(map(figures, values)) + " days" * (key[2] == "stay_days")
    return " to ".join(percentage(value) for value in values)


def figures(number: float) -> str:
    """To three figures, or to the unit if it has more."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e9 else f"{number:.3g}"


def percentage(chance: float) -> str:
    """Finer than a risk is usually given, so that neighbours can be told apart."""
    if chance < 1e-5 or chance > 0.9995:
        return "<0.001%" if chance < 0.5 else ">99.9%"
    return f"{100 * chance:.3g}%"


def row_cells(row: DominantRow | ImpossibleRow) -> tuple[str, ...]:
    return str(row.row), row.case, day(row.date), f"{row.signal} = {row.value}"


def impossible_table(rows: Sequence[ImpossibleRow]) -> Table:
    return Table(
        ("Row", "Case", "Date", "Report"),
        [row_cells(row) for row in rows[:ROWS_SHOWN]],
        (0,),
        "Each is the first row of its history to which the model gives no chance. Check the row, lower its "
        "credibility, or allow for it in the model.",
    )


def histories(count: int) -> str:
    return f"{count:,} {'history' if count == 1 else 'histories'}"


def used_blocks(used: Used) -> list[Block]:
    notes = left_out_notes(used.left_out)
    sentence = (
        f"{histories(used.histories)} of {counted(used.cases, 'case')}, "
        f"with {counted(used.observations, 'observation')} "
        f"and {counted(used.incidents, 'incident')} in {figures(used.days / 365.25)} years of follow-up. "
        f"Cases still open were followed to {day(used.as_of)}."
    )
    return [Heading("Histories used"), Paragraph(sentence), *([Bullets(notes)] if notes else [])]


def left_out_notes(left: LeftOut) -> list[str]:
    notes = []
    if left.interventions:
        options = listed([f"{name} ({count:,})" for name, count in left.interventions.items()])
        notes.append(
            f"Left out: {counted(left.days_under_intervention, 'day')} and "
            f"{counted(left.under_intervention, 'row')} "
            f"after these options began, since they may change what follows: {options}. "
            "Name any that changes nothing as routine."
        )
    if left.opinions:
        notes.append(
            f"Left out as opinions: {counted(left.opinions, 'row')} of overrides, judgements or adjustments."
        )
    if left.outside_spells:
        notes.append(
            f"Left out: {counted(left.outside_spells, 'row')} after a case's last closing, "
            "or before an incident "
            "that led to its opening."
        )
    return notes
