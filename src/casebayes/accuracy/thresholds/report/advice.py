"""Whether a threshold is worth using, and where that advice flips."""

import math
from typing import TYPE_CHECKING

from casebayes.accuracy.thresholds.break_even import Flips
from casebayes.accuracy.thresholds.report import charts
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Heading,
    Paragraph,
    Table,
)
from casebayes.reporting.head_counts import false_alarms, figure, one_in, people, rate

if TYPE_CHECKING:
    from casebayes.accuracy.thresholds.threshold import Threshold

# A rule that saves less than this share of the cost is hardly worth running.
_SLIGHT_SAVING = 0.01


def advice_section(found: "Threshold") -> list[Block]:
    if not (found.best and found.flips and found.base_rate and found.miss_cost and found.loss is not None):
        return []
    best = found.best
    attackers = best.hits + best.misses
    harmless = best.population - attackers
    rules: list[tuple[str, float | None, float | None, float | None]] = [
        ("The best threshold", best.hits, best.false_alarms, best.loss),
        ("Flag nobody", 0, 0, attackers * found.miss_cost),
        ("Flag everybody", attackers, harmless, harmless),
    ]
    if found.basis != "best":
        rules.insert(0, ("This threshold", found.hits, found.false_alarms, found.loss))
    saving = 1 - found.loss / min(attackers * found.miss_cost, harmless)
    blanket = "nobody" if attackers * found.miss_cost <= harmless else "everybody"
    if math.isinf(found.cutoff):
        verdict = "No. At these stakes the score adds nothing."
    elif found.advice != "use the threshold":
        verdict = f"No. At these stakes it would cost less to {found.advice}."
    elif saving < _SLIGHT_SAVING:
        verdict = f"Hardly. It costs only slightly less than flagging {blanket}."
    else:
        verdict = f"At these stakes, yes. It costs {rate(saving)} less than flagging {blanket}."
    if best.loss is not None and best.loss < (1 - _SLIGHT_SAVING) * found.loss and math.isfinite(best.cutoff):
        verdict += (
            f" The best threshold is {'stricter' if best.cutoff > found.cutoff else 'looser'} than this one."
        )
    blocks: list[Block] = [
        Heading("Is it worth using?"),
        Paragraph(verdict),
        Table(
            ["Rule", "Hits", "False alarms", "Total cost, in false alarms"],
            [[name, *map(people, numbers)] for name, *numbers in rules],
            numeric=(1, 2, 3),
        ),
    ]
    if flips := _flip_sentences(found.flips, found.cutoff):
        blocks.append(Bullets(flips))
    return blocks + _ranges(found, (found.base_rate, found.miss_cost))


def _flip_sentences(flips: Flips, cutoff: float) -> list[str]:
    sides = (
        ("nobody", "less", "rarer", flips.nobody_below_cost, flips.nobody_below_base_rate),
        ("everybody", "more", "commoner", flips.everybody_above_cost, flips.everybody_above_base_rate),
    )
    already = {math.inf: "nobody", -math.inf: "everybody"}.get(cutoff)
    return [
        f"Flagging {blanket} beats this rule if a miss costs {costlier} than {false_alarms(cost)}, or "
        f"if attackers are {commoner} than {one_in(base_rate)}."
        for blanket, costlier, commoner, cost, base_rate in sides
        if blanket != already and cost and base_rate and 1e-3 < cost < 1e15 and base_rate < 0.99
    ]


def _ranges(found: "Threshold", centre: tuple[float, float]) -> list[Block]:
    if (ranges := found.ranges) is None:
        return []
    turned = sorted({scenario.advice for scenario in ranges.scenarios} - {found.advice})
    sentence = (
        f"The advice flips within your ranges: in parts of them it would cost less to {' or '.join(turned)}. "
        "Narrow the ranges, or be ready to move the threshold."
        if ranges.advice_flips
        else f"The advice is the same throughout your ranges: {found.advice}."
    )
    return [
        Heading("If the base rate and cost are uncertain"),
        Paragraph(sentence),
        Chart(
            charts.flips_chart(found, ranges, centre),
            "A map of the advice by rarity of attackers and cost of a miss. The table gives its figures.",
            "The box is your ranges. The threshold is held where it is.",
        ),
        Table(
            ["Base rate", "Cost of a miss", "Least costly", "Best hit rate", "Best false-alarm rate"],
            [
                [
                    rate(at.base_rate),
                    figure(at.miss_cost),
                    at.advice,
                    rate(at.best_hit_rate),
                    rate(at.best_false_alarm_rate),
                ]
                for at in ranges.scenarios
            ],
            numeric=(0, 1, 3, 4),
            caption="“Least costly” is among three rules: this threshold, nobody and everybody. "
            "The last two columns move the threshold to the best place for that row.",
        ),
    ]
