"""The part of an audit that sets several ratings side by side."""

from typing import TYPE_CHECKING

from casebayes.accuracy.audits.comparison import PairedDifference
from casebayes.accuracy.audits.report import charts
from casebayes.accuracy.audits.report.wording import (
    rule_words,
)
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Heading,
    Paragraph,
    Table,
)
from casebayes.reporting.head_counts import (
    decimal,
    figure,
    people,
    tally,
)

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import Audit


def _pair_sentence(pair: PairedDifference) -> str:
    if pair.difference is None or pair.interval is None:
        return f"There are too few people to compare “{pair.first}” with “{pair.second}”."
    chance = (
        ""
        if pair.p_value is None
        else "; p\u00a0<\u00a00.001"
        if pair.p_value < 0.001
        else f"; p = {pair.p_value:.2g}"
    )
    figures = f"difference in AUC {decimal(pair.difference, pair.interval)}{chance}"
    if pair.interval[0] <= 0 <= pair.interval[1]:
        return f"“{pair.first}” and “{pair.second}” cannot be told apart on these people: {figures}."
    better = "more" if pair.difference > 0 else "fewer"
    return (
        f"“{pair.first}” ranks {figure(float(f'{100 * abs(pair.difference):.2g}'))} {better} pairs in 100 "
        f"rightly than “{pair.second}”: {figures}."
    )


def comparison_section(found: "Audit") -> list[Block]:
    if (compared := found.comparison) is None:
        return []
    heading = Heading("Ratings side by side")
    if not compared.pairs:
        return [
            heading,
            Paragraph("Those who have every rating do not include both outcomes, so none can be compared."),
        ]
    costed = found.best_cutoff is not None
    rows = []
    for name, rating in compared.ratings.items():
        row = [
            name,
            decimal(rating.auc, rating.auc_interval),
            decimal(rating.average_precision),
            figure(rating.brier),
        ]
        if best := rating.best_cutoff:
            row += [
                rule_words(best.threshold, found.lower_is_riskier and name == found.score),
                people(best.loss),
            ]
        rows.append(row)
    curves = {name: rating.curve for name, rating in compared.ratings.items()}
    return [
        heading,
        Paragraph(f"On the {tally(compared.people)} people who have every rating:"),
        Bullets([_pair_sentence(pair) for pair in compared.pairs]),
        Chart(
            charts.roc_chart(curves, width=400),
            "An ROC curve for each rating.",
            "The higher curve is the better rating.",
        ),
        Table(
            [
                "Rating",
                "AUC (95% interval)",
                "Average precision",
                "Brier score",
                *["Best to flag", "Total cost"] * costed,
            ],
            rows,
            range(1, 6),
            "Differences use DeLong's test for paired ratings. Only probabilities have a Brier score.",
        ),
    ]
