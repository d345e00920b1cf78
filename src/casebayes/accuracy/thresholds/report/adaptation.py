"""What adapting attackers do to a threshold."""

import math
from typing import TYPE_CHECKING

from casebayes.accuracy.thresholds.defence import ThresholdOutcome, WorstCase
from casebayes.accuracy.thresholds.report.threshold import BELL_CURVES, cutoff_words
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Block, Chart, Document, Heading, Paragraph, Table
from casebayes.reporting.head_counts import false_alarms, one_in, people, rate
from casebayes.reporting.plots import axis, bars, chart, lines, spot
from casebayes.reporting.quantities import listed
from casebayes.reporting.theme import Spec

if TYPE_CHECKING:
    from casebayes.accuracy.thresholds.adaptation import Adaptation

_RESPONSES = {
    "mimic": "come to look like the public",
    "deterred": "are deterred",
    "delayed": "are delayed",
    "diverted": "are diverted elsewhere",
    "scaled_down": "scale down",
}


def _in_words(shares: dict[str, float]) -> str:
    parts = [(rate(share), _RESPONSES[name]) for name, share in shares.items() if share]
    phrases = [f"{share}{'' if at else ' of attackers'} {verb}" for at, (share, verb) in enumerate(parts)]
    return listed(phrases) or "attackers do not adapt"


def adaptation_summary(found: "Adaptation") -> str:
    before, kept, moved = found.before, found.after.unchanged, found.after.retuned
    sentence = (
        f"Of {people(found.population * found.base_rate)} would-be attackers, {people(before.attacks)} get "
        f"through today's best threshold. If {_in_words(kept.shares._asdict())}, {people(kept.attacks)} would"
    )
    if people(kept.harm) != people(kept.attacks):
        sentence += f", doing the harm of {people(kept.harm)} full attacks"
    if moved.loss > 0.999 * kept.loss:
        return f"{sentence}. Moving the threshold would gain next to nothing."
    return (
        f"{sentence}. The best threshold would then be "
        f"{'looser' if moved.cutoff < kept.cutoff else 'stricter'}, letting {people(moved.attacks)} through "
        f"and wrongly flagging {people(moved.false_alarms)} people instead of {people(kept.false_alarms)}."
    )


def _outcomes(rows: dict[str, ThresholdOutcome], caption: str) -> Table:
    return Table(
        ["", "Cut-off", "Miss rate", "False-alarm rate", "False alarms", "Harm", "Total cost"],
        [
            [
                label,
                cutoff_words(at.cutoff),
                rate(at.miss_rate),
                rate(at.false_alarm_rate),
                *map(people, (at.false_alarms, at.harm, at.loss)),
            ]
            for label, at in rows.items()
        ],
        numeric=range(1, 7),
        caption=caption,
    )


def adaptation_document(found: "Adaptation") -> Document:
    stages = {
        "Before they adapt": found.before,
        "After, same threshold": found.after.unchanged,
        "After, best threshold": found.after.retuned,
    }
    harms = [(label, at.harm, people(at.harm), False) for label, at in stages.items()]
    alarms = [(label, at.false_alarms, people(at.false_alarms), False) for label, at in stages.items()]
    blocks: list[Block] = [
        Paragraph(adaptation_summary(found), lead=True),
        Chart(
            bars("Harm that gets through", harms, "Harm, in full attacks"), "Bars of the harm in the table."
        ),
        Chart(
            bars("Harmless people flagged", alarms, "False alarms"), "Bars of the false alarms in the table."
        ),
        _outcomes(
            stages,
            "The best threshold has the least total cost, so it may let more harm through to spare many "
            "false alarms. The cut-off is in standard deviations above the public's average score. Harm is "
            "counted in full attacks and total cost in false alarms. The miss rate is among attackers "
            "who still come here." + " Ranges are taken at their middle." * bool(found.worst_case),
        ),
        Chart(
            _loss_chart(found),
            "Total cost against the cut-off, before and after attackers adapt.",
            "Each dot marks the lowest point of a curve: its best threshold.",
        ),
    ]
    if len(found.each_alone) > 1:
        rows = [
            [
                _in_words({name: getattr(alone.unchanged.shares, name)}),
                rate(alone.unchanged.miss_rate),
                people(alone.unchanged.harm),
                cutoff_words(alone.retuned.cutoff),
                people(alone.retuned.harm),
            ]
            for name, alone in found.each_alone.items()
        ]
        columns = ["If only", "Miss rate", "Harm", "Best cut-off", "Harm at that cut-off"]
        blocks += [Heading("Each response alone"), Table(columns, rows, numeric=range(1, 5))]
    if found.worst_case:
        blocks += _worst_case(found, found.worst_case)
    left = found.harm_left
    blocks.append(
        Paragraph(
            f"A delayed attack is taken to do {rate(left.delayed)} of the harm, a diverted one "
            f"{rate(left.diverted)} and a scaled-down one {rate(left.scaled_down)}. These are assumptions: "
            f"set your own. Diverted attacks happen elsewhere and cannot be caught here. {BELL_CURVES}",
            small=True,
        )
    )
    subtitle = (
        f"d′ = {found.d_prime:.2f}; {people(found.population)} people, {one_in(found.base_rate)} of them "
        f"attackers; a miss costs as much as {false_alarms(found.miss_cost)}"
    )
    return Document("If attackers adapt", blocks, subtitle, ADVICE_ONLY)


def _choice(outcome: ThresholdOutcome) -> str:
    words = cutoff_words(outcome.cutoff)
    return words if math.isinf(outcome.cutoff) else f"put the cut-off at {words}"


def _worst_case(found: "Adaptation", worst: WorstCase) -> list[Block]:
    ranges = [
        f"{rate(low)} to {rate(high)} {_RESPONSES[name]}"
        for name, (low, high) in found.shares.items()
        if low < high
    ]
    chosen = worst.minimax
    return [
        Heading("The threshold that does best in the worst case"),
        Paragraph(
            f"Suppose that {listed(ranges)}. To keep the worst total cost lowest, {_choice(chosen)}. At "
            f"worst, if {_in_words(chosen.shares._asdict())}, it lets {people(chosen.attacks)} attacks "
            f"through and wrongly flags {people(chosen.false_alarms)} people."
        ),
        _outcomes(
            {"Today's threshold": worst.unchanged, "Best for the worst case": chosen},
            "Each row is the worst that the ranges allow for that threshold.",
        ),
        Paragraph(
            f"A less gloomy choice is to {_choice(worst.least_regret)}. Whatever attackers do within the "
            f"ranges, it costs at most {false_alarms(worst.regret)} more than the best threshold in "
            "hindsight."
        ),
    ]


def _loss_chart(found: "Adaptation") -> Spec:
    series = {
        "Before they adapt": [(point.cutoff, point.before) for point in found.curve],
        "After": [(point.cutoff, point.after) for point in found.curve],
    }
    marked = [found.before, found.after.retuned]
    if found.worst_case:
        series["Worst case"] = [(point.cutoff, point.worst) for point in found.curve]
        marked.append(found.worst_case.minimax)
    # One blanket rule can cost thousands of times the other, which would flatten all that matters.
    ceiling = 1.6 * max(
        min(found.curve[0].worst, found.curve[-1].worst), min(found.curve[0].before, found.curve[-1].before)
    )
    seen = [point.cutoff for point in found.curve if min(point.before, point.after) <= ceiling]
    left, right = max(seen[0] - 0.3, found.curve[0].cutoff), min(seen[-1] + 0.3, found.curve[-1].cutoff)
    x = axis("Cut-off: further left flags more people", (left, right))
    y = axis("Total cost, in false alarms", (0, ceiling), plain=True)
    spots = [
        part for at in marked if left <= at.cutoff <= right for part in spot((at.cutoff, at.loss), "", x, y)
    ]
    return chart("What each threshold would cost", [lines(series, x, y), *spots], height=220)
