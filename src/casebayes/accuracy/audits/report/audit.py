"""An audit as a document: does this instrument work, and for whom?"""

from pathlib import PurePath
from typing import TYPE_CHECKING

from casebayes.accuracy.audits.report import charts
from casebayes.accuracy.audits.report.comparison import comparison_section
from casebayes.accuracy.audits.report.splits import groups_section, intervened_section, periods_section
from casebayes.accuracy.audits.report.wording import (
    audit_summary,
    band_words,
    calibration_sentence,
    carried_sentence,
    rule_words,
)
from casebayes.accuracy.frequency_charts import Branch, frequency_tree
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import (
    Block,
    Chart,
    Columns,
    Document,
    Figure,
    Figures,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.head_counts import (
    decimal,
    false_alarms,
    figure,
    one_in,
    people,
    rate,
    rate_within,
    tally,
)
from casebayes.reporting.quantities import counted, listed

if TYPE_CHECKING:
    from casebayes.accuracy.audits.audit import Audit

_LIKELY = Paragraph("“Likely” ranges are 95% intervals.", small=True)


def audit_document(found: "Audit") -> Document:
    blocks = [
        Paragraph(audit_summary(found), lead=True),
        *_notices(found),
        *_headline(found),
        *_your_stakes(found),
        *_ranking(found),
        *_calibration(found),
        *_decisions(found),
        *comparison_section(found),
        *groups_section(found),
        *periods_section(found),
        *intervened_section(found),
    ]
    subtitle = (
        f"Against “{found.read.outcome}” in {PurePath(found.read.source).name}: {tally(found.people)} "
        f"people, of whom {tally(found.with_outcome)} had the outcome"
    )
    return Document(f"Audit of “{found.score}”", blocks, subtitle, ADVICE_ONLY)


def _notices(found: "Audit") -> list[Block]:
    notices: list[Block] = []
    if found.auc is not None and found.auc < 0.5:
        text = (
            "The people that the score calls riskier had the outcome less often. Nothing has been reversed "
            "to hide that. Check which way the score runs, and which value marks the outcome."
        )
        notices.append(Notice(text, "Worse than chance"))
    if found.lower_is_riskier:
        notices.append(Notice("As asked, a lower score is read as a higher risk.", "Reversed scale"))
    if blanks := found.read.blanks:
        columns = listed([f"{counted(count, 'blank')} in “{column}”" for column, count in blanks.items()])
        text = (
            f"The table has {columns}, so {found.read.rows_left_out:,} of {counted(found.read.rows, 'row')} "
            "had to be left out. A row that lacks only its group, date or another rating is left out of "
            "that comparison alone."
        )
        notices.append(Notice(text, "Blank cells"))
    if found.read.fractional_weights:
        text = "The intervals take each weight as a count of people, so they do not suit survey weights."
        notices.append(Notice(text, "Weights are not whole numbers"))
    if found.small and found.auc is not None:
        notices.append(Notice("Every figure here is rough, and so are the intervals.", "Few people"))
    if found.intervened and found.intervened.people:
        text = f"The {tally(found.intervened.people)} who got one are shown at the end, and nowhere else."
        notices.append(Notice(text, "Interventions"))
    return notices


def _headline(found: "Audit") -> list[Block]:
    ends = found.auc_interval
    auc = Figure("AUC", decimal(found.auc), f"likely {ends[0]:.3f}–{ends[1]:.3f}" if ends else "")
    if found.true_positives is None:
        note = f"flagging at random gives {decimal(found.outcome_rate)}"
        return [Figures([auc, Figure("Average precision", decimal(found.average_precision), note)]), _LIKELY]
    labels = {
        "false_positive_rate": "False-positive rate",
        "false_negative_rate": "False-negative rate",
        "ppv": "Right flags (PPV)",
    }
    figures = [auc]
    for measure, label in labels.items():
        value, ends = found.estimate(measure)
        figures.append(Figure(label, rate(value), f"likely {rate(ends[0])}–{rate(ends[1])}" if ends else ""))
    leaves = [
        Branch(found.true_positives, "flagged: hits", picked=True),
        Branch(found.false_negatives or 0, "not flagged: misses"),
        Branch(found.false_positives or 0, "flagged: false alarms", picked=True),
        Branch(found.true_negatives or 0, "not flagged"),
    ]
    title = f"Flagging {rule_words(found.threshold, found.lower_is_riskier)}"
    tree = frequency_tree(title, ("had the outcome", "did not"), leaves)
    return [
        Figures(figures),
        _LIKELY,
        Chart(tree, "A tree of the hits, misses, false alarms and the rest in the sample."),
    ]


def _your_stakes(found: "Audit") -> list[Block]:
    carried, best = found.at_base_rate, found.best_cutoff
    if carried is None:
        return []
    blocks: list[Block] = [
        Heading(f"At your base rate of {rate(carried.base_rate)}"),
        Paragraph(carried_sentence(carried, found.lower_is_riskier)),
    ]
    if best is None or found.miss_cost is None:
        return blocks
    had = best.hits + best.misses
    rules = {
        f"Flag {rule_words(rule.threshold, found.lower_is_riskier)}": (
            rule.hits,
            rule.false_alarms,
            rule.loss,
        )
        for rule in (carried, best)
    }
    rules |= {
        "Flag nobody": (0, 0, had * found.miss_cost),
        "Flag everybody": (had, best.population - had, best.population - had),
    }
    advice = "everybody" if best.false_alarm_rate == 1 else rule_words(best.threshold, found.lower_is_riskier)
    return [
        *blocks,
        Paragraph(
            f"If a miss costs as much as {false_alarms(found.miss_cost)}, it is best to flag {advice}."
        ),
        Table(
            ["Rule", "Hits", "False alarms", "Total cost, in false alarms"],
            [[name, *map(people, numbers)] for name, numbers in rules.items()],
            numeric=(1, 2, 3),
            caption="The best cut-off was chosen on this sample, so it may do worse on new people.",
        ),
    ]


def _ranking(found: "Audit") -> list[Block]:
    if found.auc is None:
        return []
    roc = Chart(
        charts.roc_chart({found.score: found.curve}, found),
        f"The ROC curve. The area under it is {found.auc:.3f}.",
        "The further above the dotted line of chance, the better.",
    )
    precision = Chart(
        charts.precision_chart(found),
        "Precision against recall.",
        f"The dotted line is flagging at random. Average precision is {decimal(found.average_precision)}.",
    )
    rows = [
        [
            rule_words(at.threshold, found.lower_is_riskier),
            tally(at.flagged),
            *map(rate, (at.recall, at.false_positive_rate, at.precision)),
        ]
        for at in found.cutoffs
    ]
    columns = [
        "Flag",
        "People flagged",
        "Caught (recall)",
        "Wrongly flagged",
        "Flags that were right (precision)",
    ]
    return [
        Heading("What each cut-off would do"),
        Columns([[roc], [precision]]),
        Table(columns, rows, range(1, 5)),
    ]


def _calibration(found: "Audit") -> list[Block]:
    if not found.people:
        return []
    rows = [
        [
            name,
            tally(band.people),
            *[rate(band.predicted)] * found.probabilities,
            rate_within(band.observed, band.observed_interval),
        ]
        for name, band in zip(band_words(found.calibration), found.calibration, strict=True)
    ]
    caption, brier = "Lines are 95% intervals.", ""
    if found.brier is not None and found.outcome_rate is not None:
        caption += " Dots above the dotted line mean that the score understates the risk."
        brier = (
            f"The Brier score is {figure(found.brier)}, and lower is better. Giving everyone the sample's "
            f"own rate would score {figure(found.outcome_rate * (1 - found.outcome_rate))}."
        )
    columns = ["Score", "People", *["Predicted"] * found.probabilities, "Had the outcome (95% interval)"]
    return [
        Heading("What a score means (calibration)"),
        Paragraph(calibration_sentence(found)),
        Chart(
            charts.calibration_chart(found),
            "The outcome rate in each band of scores, as in the table.",
            caption,
        ),
        Table(columns, rows, range(1, 4), brier),
    ]


def _decisions(found: "Audit") -> list[Block]:
    if found.auc is None or not (curve := found.decision_curve):
        return []
    # A gain too slight to see on the chart is not worth a claim.
    ahead = [point.score - max(point.everybody, 0) > 0.005 * curve[0].everybody for point in curve]
    if any(ahead):
        start = end = max(range(len(curve)), key=lambda at: curve[at].score - max(curve[at].everybody, 0))
        while start and ahead[start - 1]:
            start -= 1
        while end + 1 < len(curve) and ahead[end + 1]:
            end += 1
        sentence = (
            "The score beats both acting on everybody and acting on nobody if the least risk that you "
            f"would act on lies between {one_in(curve[start].probability)} and "
            f"{one_in(curve[end].probability)}."
        )
    else:
        sentence = (
            "At no level of risk does the score do noticeably better than acting on everybody or on nobody."
        )
    caption = "Higher is better. Net gain is outcomes caught, less false alarms weighted by their cost."
    if found.probabilities:
        caption += " Acting on the score takes its probabilities at face value."
    else:
        caption += " Best cut-offs are chosen on this sample, which flatters them."
    whose = "the sample's base rate" if found.base_rate is None else "your base rate"
    return [
        Heading("Is it worth acting on? (decision curve)"),
        Paragraph(f"{sentence} This is at {whose}."),
        Chart(
            charts.decision_chart(found), "Net benefit of the score and of the two blanket rules.", caption
        ),
    ]
