"""What a threshold would cost, for a supervisor."""

import math
from typing import TYPE_CHECKING

from casebayes.accuracy.frequency_charts import Branch, frequency_tree
from casebayes.accuracy.thresholds.detection import D_PRIME_ELSEWHERE, CountedRates
from casebayes.accuracy.thresholds.report import charts
from casebayes.accuracy.thresholds.report.advice import advice_section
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
from casebayes.reporting.head_counts import decimal, false_alarms, figure, one_in, people, rate, tally
from casebayes.reporting.text import sentence_case

if TYPE_CHECKING:
    from casebayes.accuracy.thresholds.threshold import Threshold

BELL_CURVES = (
    "These figures take both kinds of people to have bell-shaped scores. Real scores stray from that, "
    "most of all in the far tails."
)
_SUBJECTS = {
    "best": "the best threshold",
    "stated": "this threshold",
    "neutral": "a threshold that makes both errors equally often",
    "needed": "such a score",
    "counts": "this threshold",
}


def threshold_summary(found: "Threshold") -> str:
    subject = _SUBJECTS[found.basis]
    opening = f"That needs a score with d′ = {found.d_prime:.2f}, {_among_fields(found)}. " * (
        found.basis == "needed"
    )
    if math.isinf(found.cutoff):
        blanket = "nobody" if found.cutoff > 0 else "everybody"
        reason = (
            "The score tells attackers from harmless people no better than chance"
            if found.d_prime == 0
            else ("No threshold on this score does better")
        )
        opening, subject = f"{reason}: at these stakes, flag {blanket}. ", "that"
    if found.hits is None or found.misses is None:
        return (
            f"{opening}{sentence_case(subject)} catches {one_in(found.hit_rate)} attackers and wrongly flags "
            f"{one_in(found.false_alarm_rate)} harmless people. How many of those flagged are attackers "
            "depends on the base rate."
        )
    # Whole people where possible, so that those caught and missed add up.
    caught, missed = (
        people(round(number) if number >= 1.5 else number) for number in (found.hits, found.misses)
    )
    flagged = f" Of those flagged, {one_in(found.ppv)} would be attackers." if found.ppv else ""
    return (
        f"{opening}Among {people(found.population)} people, of whom {people(found.hits + found.misses)} are "
        f"attackers, {subject} would catch {caught}, miss {missed} and wrongly "
        f"flag {people(found.false_alarms)} harmless people.{flagged}"
    )


def _among_fields(found: "Threshold") -> str:
    if found.d_a <= 0:
        return "no better than chance"
    if found.d_a > max(D_PRIME_ELSEWHERE.values()) + 0.2:
        return "better than any of the other fields listed here has managed"
    if found.d_a < min(D_PRIME_ELSEWHERE.values()) - 0.2:
        return "weaker than eyewitness identification at its best"
    name, d_prime = min(D_PRIME_ELSEWHERE.items(), key=lambda field: abs(field[1] - found.d_a))
    return f"about as good as “{name}” ({d_prime})"


def threshold_document(found: "Threshold") -> Document:
    needed = found.basis == "needed"
    stakes = []
    if found.base_rate:
        stakes.append(f"Attackers are {one_in(found.base_rate)} people")
    if found.miss_cost:
        stakes.append(f"a miss costs as much as {false_alarms(found.miss_cost)}")
    blocks: list[Block] = [
        Paragraph(threshold_summary(found), lead=True),
        *_notices(found),
        *_head_counts(found),
        Chart(
            charts.distributions_chart(found),
            "Overlapping bell curves for harmless people and attackers, with the errors shaded.",
            "Each curve is drawn the same size, however rare attackers are.",
        ),
        *advice_section(found),
        *_better_scores(found, "The score needed" if needed else "This score"),
        Heading("The same, in other terms"),
        _conversions(found),
        Paragraph(BELL_CURVES, small=True),
    ]
    title = "How good the score must be" if needed else "What this threshold would cost"
    return Document(title, blocks, "; ".join(stakes), ADVICE_ONLY)


def _notices(found: "Threshold") -> list[Block]:
    notices: list[Block] = []
    if found.d_prime < 0:
        text = "Harmless people are flagged more readily than attackers. The figures have not been reversed."
        notices.append(Notice(text, "Worse than chance"))
    if found.counted and found.counted.corrected:
        text = (
            "That would make d′ infinite, so 0.5 was added to each of the four (the log-linear correction)."
        )
        notices.append(Notice(text, "A count was zero"))
    return notices


def _head_counts(found: "Threshold") -> list[Block]:
    if found.hits is None:
        return [
            Figures(
                [
                    Figure("Attackers caught", rate(found.hit_rate)),
                    Figure("Harmless people flagged", rate(found.false_alarm_rate)),
                    Figure(
                        "How good the score is",
                        f"d′ = {found.d_prime:.2f}",
                        f"AUC {found.auc:.3f}" if found.auc < 0.9995 else "",
                    ),
                ]
            )
        ]
    leaves = [
        Branch(found.hits, "flagged: hits", picked=True),
        Branch(found.misses or 0, "not flagged: misses"),
        Branch(found.false_alarms or 0, "flagged: false alarms", picked=True),
        Branch(found.correct_rejections or 0, "not flagged"),
    ]
    return [
        Figures(
            [
                Figure("Hits", people(found.hits), f"{rate(found.hit_rate)} of attackers"),
                Figure("Misses", people(found.misses), f"{rate(found.miss_rate)} of attackers"),
                Figure(
                    "False alarms", people(found.false_alarms), f"{rate(found.false_alarm_rate)} of the rest"
                ),
                Figure("False alarms for each hit", people(found.false_alarms_per_hit)),
            ]
        ),
        Chart(
            frequency_tree("Who would be flagged", ("attackers", "harmless people"), leaves),
            "A tree that splits the population into hits, misses, false alarms and those rightly left alone.",
            "The score cannot tell the people in the two shaded boxes apart: all of them are flagged.",
        ),
    ]


def _better_scores(found: "Threshold", own_label: str) -> list[Block]:
    beta = found.beta or (found.best.beta if found.best else 1.0)
    coincide = found.spread == 1 and figure(beta) == "1"
    others = "; ".join(f"{name}, {d_prime}" for name, d_prime in D_PRIME_ELSEWHERE.items())
    errors = Chart(
        charts.error_rates_chart(found, beta),
        "The miss rate and the false-alarm rate against d′.",
        f"With the threshold kept at β = {figure(beta)}." + " The two lines coincide." * coincide,
    )
    alarms = Chart(
        charts.false_alarms_chart(found),
        "False alarms against d′, for miss rates of 0.1%, 1%, 10% and 50%.",
        "The scale is logarithmic.",
    )
    return [
        Heading("What a better score would buy"),
        Paragraph(
            f"d′ measures how far apart a score puts attackers and harmless people. {own_label} has "
            f"{'d′ =' if found.spread == 1 else 'the equivalent of d′ ='} {found.d_a:.2f}, "
            f"{_among_fields(found)}."
        ),
        Columns([[errors], [alarms]]),
        Chart(charts.fields_chart(found, own_label), "Bars of d′ for this score and for other fields."),
        Paragraph(f"d′ elsewhere, from John, “On Spotting the Terrorist in a Crowd”: {others}.", small=True),
    ]


def _conversions(found: "Threshold") -> Table:
    interval = found.counted.d_prime_interval if found.counted else None
    rows = [
        [
            "d′",
            decimal(found.d_prime, interval, 2),
            "Gap between the two average scores" + ", with 95% interval" * bool(interval),
        ],
        [
            "AUC",
            decimal(found.auc, places=4) if found.auc < 0.99995 else "over 0.9999",
            "Chance that an attacker outscores a harmless person",
        ],
        ["Cut-off", cutoff_words(found.cutoff), "Standard deviations above the average harmless person"],
        ["Criterion c", decimal(found.criterion, places=2), "Bias: above 0 is reluctant to flag"],
        ["β", figure(found.beta), "Likelihood ratio of a score at the threshold"],
        ["Hit rate", rate(found.hit_rate), "Attackers who are flagged"],
        ["False-alarm rate", rate(found.false_alarm_rate), "Harmless people who are flagged"],
    ]
    if found.spread != 1:
        rows.insert(
            1, ["Spread", figure(found.spread), "Attackers' standard deviation over that of the rest"]
        )
    if found.base_rate:
        rows.append(["PPV", rate(found.ppv), "Flagged people who are attackers"])
        rows.append(["NPV", rate(found.npv), "Unflagged people who are harmless"])
    return Table(["Measure", "Value", "Meaning"], rows, numeric=(1,), caption=_counts_caption(found.counted))


def cutoff_words(cutoff: float) -> str:
    if math.isinf(cutoff):
        return "flag nobody" if cutoff > 0 else "flag everybody"
    return decimal(cutoff, places=2) if abs(cutoff) < 1000 else figure(cutoff)


def _counts_caption(counted: CountedRates | None) -> str:
    template = "From {} hits, {} misses, {} false alarms and {} correct rejections."
    return template.format(*map(tally, counted.counts)) if counted else ""
