"""The report on a comparison of models."""

from math import exp, log
from typing import TYPE_CHECKING

import polars as pl

from casebayes.fitting.model_scores import Rival
from casebayes.fitting.report.charts import cases_chart
from casebayes.fitting.report.wording import histories, impossible_table, used_blocks
from casebayes.reporting.cautions import ADVICE_ONLY, illustrative_warning
from casebayes.reporting.document import Block, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.quantities import counted, day, listed, two_figures

if TYPE_CHECKING:
    from casebayes.fitting.compare import Comparison

_CASES_SHOWN = 5
_WORTH_MENTIONING = log(3)
_MILLION = log(1e6)


def odds_words(log_odds: float) -> str:
    """Log odds in words, such as "about 40 to 1"."""
    return "over a million to 1" if log_odds > _MILLION else f"about {two_figures(exp(log_odds))} to 1"


def _any_fitted(compared: "Comparison") -> bool:
    return any(rival.free_numbers for rival in compared.models)


def comparison_summary(compared: "Comparison") -> str:
    best, second = compared.models[:2]
    if second.impossible_histories > best.impossible_histories:
        return (
            f"‘{second.name}’ gives no chance at all to {histories(second.impossible_histories)}, "
            "which rules it "
            f"out in favour of ‘{best.name}’ unless those rows are wrong."
        )
    lead = -second.log_bayes_factor
    if lead < max(_WORTH_MENTIONING, 2 * second.log_bayes_factor_error):
        verdict = f"The Bayes factor does not tell ‘{best.name}’ and ‘{second.name}’ apart."
    else:
        verdict = f"The histories favour ‘{best.name}’ over ‘{second.name}’ by {odds_words(lead)}."
    scored = "On cases held out" if _any_fitted(compared) else "Case by case"
    leader, next_best = sorted(compared.models, key=lambda rival: -rival.held_out)[:2]
    if next_best.held_out_gap_error is None or -next_best.held_out_gap <= 2 * next_best.held_out_gap_error:
        return f"{verdict} {scored}, the lead of ‘{leader.name}’ over ‘{next_best.name}’ could be chance."
    return f"{verdict} {scored}, ‘{leader.name}’ predicts clearly best."


def comparison_report(compared: "Comparison") -> Document:
    models = compared.models
    blocks: list[Block] = [Paragraph(comparison_summary(compared), lead=True)]
    if stuck := [f"‘{rival.name}’" for rival in models if not rival.converged]:
        blocks.append(
            Notice(
                f"The fit of {listed(stuck)} did not converge. Do not rely on its scores.", "Not converged"
            )
        )
    if rough := [f"‘{rival.name}’" for rival in models if rival.marginal.rough]:
        text = (
            f"Few draws counted for {listed(rough)}, so the error may be larger than shown. "
            "Trust the held-out scores first."
        )
        blocks.append(Notice(text, "Rough Bayes factor"))
    if any(rival.illustrative for rival in models):
        blocks.append(Notice(illustrative_warning("At least one model's")))
    blocks += [
        *compared.provenance,
        Heading("Bayes factors"),
        _bayes_table(compared),
        Heading("Cases held out" if _any_fitted(compared) else "Case by case"),
        _held_out_table(compared),
    ]

    first, second = (compared.cases[f"held_out:{rival.name}"].to_numpy() for rival in models[:2])
    chart = cases_chart(first - second, models[0].name, models[1].name)
    blocks += [
        Heading("Which cases favour which"),
        Chart(chart, "How many cases favour each of the two best models, and by how much."),
    ]
    rows = [
        (case, rival.name, odds_words(margin))
        for rival in models
        for case, margin in compared.cases.filter(pl.col("favours") == rival.name)
        .select("case", "margin")
        .head(_CASES_SHOWN)
        .rows()
    ]
    if rows:
        blocks.append(
            Table(
                ("Case", "Favours", "Over the next best"),
                rows,
                (2,),
                "The cases that favour each model most.",
            )
        )
    for rival in models:
        if rival.impossible_rows:
            heading = (
                f"{histories(rival.impossible_histories)} impossible under ‘{rival.name}’, "
                "and left out for all"
            )
            blocks += [Heading(heading), impossible_table(rival.impossible_rows)]
    closing = Paragraph(
        "The best of these models may still be a poor one: they are only scored against each other. "
        "A model that was tuned by hand to these histories has an unfair lead in every score.",
        small=True,
    )
    return Document(
        f"Comparison of {counted(len(models), 'model')}",
        [*blocks, *used_blocks(compared.used), closing],
        f"On the same histories, to {day(compared.used.as_of)}.",
        ADVICE_ONLY,
    )


def _give_or_take(figure: float, error: float | None) -> str:
    return f"{figure:,.2f}" + (f" ± {error:,.2f}" if error else "")


def _bayes_table(compared: "Comparison") -> Table:
    def cells(rival: Rival) -> tuple[str, ...]:
        marginal = rival.marginal
        return (
            rival.name,
            f"{rival.free_numbers:,}",
            _give_or_take(marginal.log_likelihood, marginal.error),
            "exact" if marginal.effective_draws is None else f"{marginal.effective_draws:,.0f}",
            _give_or_take(rival.log_bayes_factor, rival.log_bayes_factor_error),
        )

    method = (
        "The likelihood is averaged over the numbers that have weights, by importance sampling with "
        f"{compared.draws:,} draws; ± is the sampling's standard error."
        if _any_fitted(compared)
        else "Every number is taken as given, so the likelihoods are exact."
    )
    return Table(
        ("Model", "Free numbers", "Log marginal likelihood", "Effective draws", "Log Bayes factor"),
        [cells(rival) for rival in compared.models],
        (1, 2, 3, 4),
        f"{method} Factors are against the first model: −3 is 20 to 1 against.",
    )


def _held_out_table(compared: "Comparison") -> Table:
    rows = [
        (
            rival.name,
            f"{rival.held_out:,.2f}",
            _give_or_take(rival.held_out_gap, rival.held_out_gap_error),
            f"{rival.cases_favouring:,}",
        )
        for rival in compared.models
    ]
    method = (
        f"The cases are dealt into {compared.folds} folds, and each is predicted by a fit to the others."
        if _any_fitted(compared)
        else "Nothing is fitted, so no case is held out."
    )
    caption = f"{method} Higher is better; ± is the standard error over cases."
    return Table(("Model", "Log score", "Against the best", "Cases favouring it"), rows, (1, 2, 3), caption)
