"""The report on a fit."""

from collections.abc import Sequence
from math import log
from typing import TYPE_CHECKING

from casebayes.assessment.report.intervals import level_words
from casebayes.fitting.estimates import Basis, ParameterEstimate
from casebayes.fitting.report.charts import moved_chart
from casebayes.fitting.report.wording import (
    ROWS_SHOWN,
    figures,
    histories,
    impossible_table,
    number_label,
    number_words,
    row_cells,
    used_blocks,
)
from casebayes.model.tomlfile import key_text
from casebayes.reporting.cautions import footer
from casebayes.reporting.document import Block, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import counted, day, listed
from casebayes.reporting.text import sentence_case
from casebayes.uncertainty.parameter_space import ASSUMED_WEIGHT
from casebayes.uncertainty.parameters import Sort

if TYPE_CHECKING:
    from casebayes.fitting.fit import Fit

_MOVES_DRAWN = 12
_HELD_NAMED = 5
_YEAR = 365
_SECTIONS = {
    "Stays and moves": (Sort.PRIOR, Sort.STAYS, Sort.NEXT),
    "Tasks": (Sort.TASKS,),
    "Signals": (Sort.SIGNALS, Sort.CONCEALABLE),
    "Regimes": (Sort.REGIMES, Sort.PACE, Sort.SCALES),
    "Circumstances": (Sort.CIRCUMSTANCES,),
}
_WHY_NOT = {
    Basis.AT_LIMIT: "Ran to its limit: do not use",
    Basis.UNDETERMINED: "Other values fit as well",
    Basis.NO_DATA: "No data bore on it; unchanged",
    Basis.ONE_SIDED: "Only reported when it happens; unchanged",
    Basis.MOSTLY_PRIOR: "Rests mostly on the number before",
}


def fit_summary(fit: "Fit") -> str:
    learned = sum(one.basis is Basis.DATA for one in fit.estimates)
    outcome = "converged" if fit.converged else "did not converge"
    return (
        f"The fit to {counted(fit.used.cases, 'case')} {outcome}. The data informed {learned:,} of "
        f"{counted(len(fit.estimates), 'number')}, and the log likelihood went from "
        f"{fit.log_likelihood_before:,.3f} to {fit.log_likelihood:,.3f}."
    ) + (f" {_one_sided_words(fit)}" if fit.one_sided else "")


def _one_sided_words(fit: "Fit") -> str:
    parts = (key.split(".", 1) for key in fit.one_sided)
    labels = [f"‘{getattr(fit.model, section)[name].label}’" for section, name in parts]
    if len(labels) > _HELD_NAMED + 1:
        labels[_HELD_NAMED:] = [f"{len(labels) - _HELD_NAMED} more"]
    return f"Left unchanged, being only ever reported when they happen: {listed(labels)}."


def estimates_text(fit: "Fit") -> str:
    """A plain-text table of every estimate, under its key in the model file."""
    ends = [f"{100 * (1 + side * fit.level) / 2:g}%" for side in (-1, 1)]
    rows = [["key", "before", "estimate", "std. error", *ends, "basis"]]
    for one in fit.estimates:
        numbers = (one.before, one.value, one.standard_error, *(one.interval or (None, None)))
        rows.append([key_text(*one.key), *("" if n is None else f"{n:.4g}" for n in numbers), one.basis])
    width = max(len(row[0]) for row in rows)
    return "\n".join(
        f"{key:<{width}}{''.join(f'{cell:>11}' for cell in cells)}  {basis}" for key, *cells, basis in rows
    )


def fit_report(fit: "Fit") -> Document:
    blocks: list[Block] = [Paragraph(fit_summary(fit), lead=True), *_notices(fit), *_suspect_rows(fit)]
    informed = [one for one in fit.estimates if one.basis is Basis.DATA]
    if moved := _most_moved(informed):
        caption = (
            f"Each line is a {level_words(fit.level)} interval that leaves out the number before, "
            "as a few will by chance. The fitted number is on the right."
        )
        chart = Chart(moved_chart(moved, fit.model), "The numbers that the fit moved most clearly.", caption)
        blocks += [Heading("What moved most"), chart]
    for heading, sorts in _SECTIONS.items():
        if own := [one for one in informed if one.sort in sorts]:
            blocks += [Heading(heading), _estimates_table(own, fit)]
        if Sort.STAYS in sorts and fit.rates:
            blocks += [Heading("Rates of moving"), _rates_table(fit)]
    if uninformed := [one for basis in _WHY_NOT for one in fit.estimates if one.basis is basis]:
        rows = [(*_cells(one, fit)[:3], _WHY_NOT[one.basis]) for one in uninformed]
        blocks += [
            Heading("What the data could not inform"),
            Table(("Number", "Before", "Fit", "Why"), rows, (1, 2)),
        ]
    how = "By maximum likelihood" if fit.max_likelihood else "With the file's numbers as priors"
    subtitle = f"{how}, to {day(fit.used.as_of)}."
    return Document(
        f"Fit of {fit.model.name}",
        [*blocks, *used_blocks(fit.used)],
        subtitle,
        footer(fit.model),
    )


def _notices(fit: "Fit") -> list[Notice]:
    notices = []
    if fit.problem:
        text = f"{sentence_case(fit.problem)}. Do not rely on these numbers or their intervals."
        notices.append(Notice(text, "Not converged"))
    if at_limit := sum(one.basis is Basis.AT_LIMIT for one in fit.estimates):
        text = (
            f"{counted(at_limit, 'number')} ran to never or always, "
            "which is what maximum likelihood makes of "
            "something not yet seen. Fit with priors before using this model on people."
        )
        notices.append(Notice(text, "At a limit"))
    if fit.one_sided:
        text = (
            "Nothing says when these did not happen, so a fit would conclude that they always do. Their "
            "reports can also make the fitted stays and moves look worse than they are. To learn them, "
            "record ‘no’ or 0 when you looked and found nothing, or start a watch. If the unit logs every "
            "such event for every open case, make it an event signal that is a complete log."
        )
        notices.append(Notice(text, "Only reported when they happen"))
    if fit.assumed_weights:
        text = (
            f"The file gives no weight for {counted(fit.assumed_weights, 'prior')}, "
            f"so {ASSUMED_WEIGHT:g} was used."
        )
        notices.append(Notice(text, "Weights assumed"))
    return notices


def _suspect_rows(fit: "Fit") -> list[Block]:
    blocks: list[Block] = []
    if fit.impossible_rows:
        heading = Heading(f"{histories(fit.used.impossible_histories)} left out as impossible")
        blocks += [heading, impossible_table(fit.impossible_rows)]
    if fit.dominant_rows:
        rows = [
            (*row_cells(row), number_label(row.key, fit.model), f"{row.shift:+.1f}")
            for row in fit.dominant_rows[:ROWS_SHOWN]
        ]
        caption = (
            "Each of these alone pushes a number by about this many standard errors. Check that it is right."
        )
        table = Table(("Row", "Case", "Date", "Report", "Number moved", "Push"), rows, (0, 5), caption)
        blocks += [Heading("Rows that dominate the fit"), table]
    return blocks


def _most_moved(estimates: Sequence[ParameterEstimate]) -> list[ParameterEstimate]:
    def clear_move(one: ParameterEstimate) -> float:
        low, high = one.interval or (0, 0)
        return max(log(low / one.before), log(one.before / high))

    positive = [one for one in estimates if one.interval and min(one.before, one.interval[0]) > 0]
    return sorted((one for one in positive if clear_move(one) > 0), key=clear_move, reverse=True)[
        :_MOVES_DRAWN
    ]


def _cells(one: ParameterEstimate, fit: "Fit") -> tuple[str, ...]:
    values = ((one.before,), (one.value,), one.interval or ())
    return number_label(one.key, fit.model), *(number_words(one.key, fit.model, *own) for own in values)


def _estimates_table(estimates: Sequence[ParameterEstimate], fit: "Fit") -> Table:
    columns = ("Number", "Before", "Fit", f"{level_words(fit.level)} interval")
    return Table(columns, [_cells(one, fit) for one in estimates], (1, 2, 3))


def _rates_table(fit: "Fit") -> Table:
    states = fit.model.states
    rows = [
        (
            f"{sentence_case(states[rate.source].label)} to ‘{states[rate.target].label}’",
            figures(_YEAR * rate.per_day),
            figures(_YEAR * rate.standard_error) if rate.standard_error else "undetermined",
        )
        for rate in fit.rates
    ]
    caption = "A rate is the share who go that way, over the mean stay. A year is 365 days."
    if not fit.max_likelihood:
        caption += " Where data are few, it rests mostly on the numbers before."
    return Table(("Move", "Rate a year", "Standard error"), rows, (1, 2), caption)
