"""An instrument's risk groups, and which of them justify action."""

from typing import TYPE_CHECKING

from casebayes.accuracy.audits.likelihood_ratios import RiskGroup
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Block, Chart, Document, Heading, Notice, Paragraph, Table
from casebayes.reporting.head_counts import (
    UNDEFINED,
    false_alarms,
    figure,
    one_in,
    rate,
    rate_within,
    tally,
)
from casebayes.reporting.plots import Whisker, axis, upright, whiskers
from casebayes.reporting.quantities import counted, listed
from casebayes.reporting.theme import Spec

if TYPE_CHECKING:
    from casebayes.accuracy.audits.risk_groups import RiskGroups


def _named(groups: list[RiskGroup]) -> str:
    return listed([f"“{group.group}”" for group in groups])


def _expected(group: RiskGroup) -> str:
    """An empty cell in the table does not show that the outcome is certain or impossible."""
    low, high = group.probability_interval or (0, 1)
    if not group.with_outcome:
        return f"up to {one_in(high)}"
    return one_in(group.probability or 0) if group.without_outcome else f"{one_in(low)} or more"


def risk_groups_summary(found: "RiskGroups") -> str:
    ranked = sorted(
        (group for group in found.groups if group.observed_rate is not None), key=lambda g: g.probability or 0
    )
    lowest, highest = ranked[0], ranked[-1]
    sentence = (
        f"Where {one_in(found.base_rate)} people go on to the outcome, expect it in "
        f"{_expected(highest)} of group “{highest.group}” and "
        f"{_expected(lowest)} of group “{lowest.group}”."
    )
    if found.action_probability is None:
        return sentence
    sentence += f" At your costs, action is justified above {one_in(found.action_probability)}."
    if clear := [group for group in found.groups if group.verdict == "act"]:
        people = sum(group.share_of_people for group in clear)
        outcomes = sum(group.share_of_outcomes for group in clear)
        sentence += (
            f" That holds for {_named(clear)}: {one_in(round(people, 12))} people, and "
            f"{one_in(round(outcomes, 12))} of those who go on to the outcome."
        )
    else:
        sentence += " No group is clearly above that."
    if unclear := [group for group in found.groups if group.verdict == "unclear"]:
        sentence += f" For {_named(unclear)} it is too close to call."
    return sentence


def _chance(chance: float | None) -> str:
    if chance is None:
        return UNDEFINED
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _ratio(group: RiskGroup) -> str:
    if group.likelihood_ratio_interval is None:
        return UNDEFINED
    low, high = group.likelihood_ratio_interval
    if not group.without_outcome:
        return f"at least {figure(low)}"
    return f"{figure(group.likelihood_ratio)} ({figure(low)}–{figure(high)})"


def risk_groups_document(found: "RiskGroups") -> Document:
    blocks: list[Block] = [Paragraph(risk_groups_summary(found), lead=True)]
    if found.rows_left_out:
        blocks.append(Notice(f"Left out for a blank cell: {counted(found.rows_left_out, 'row')}."))
    if found.base_rate == found.sample_base_rate:
        text = (
            "These figures hold only where the outcome is as common as in the table. Give your own base rate."
        )
        blocks.append(Notice(text, "The table's own base rate"))
    width = 3 if found.beta is None else 5
    advice = [
        [
            group.group,
            rate(group.share_of_people),
            rate_within(group.probability, group.probability_interval),
            _chance(group.chance_justified),
            group.verdict or "no data",
        ][:width]
        for group in found.groups
    ]
    blocks += [
        Chart(
            _probability_chart(found),
            "Each group's probability with its interval. The table gives the figures.",
            "Lines are 95% credible intervals: the fewer the people, the longer the line.",
        ),
        Table(
            [
                "Group",
                "Share of people",
                "Probability (95% interval)",
                "Chance that action is justified",
                "Advice",
            ][:width],
            advice,
            numeric=(1, 2, 3),
            caption="The advice is “unclear” where the interval includes the line for action." * (width == 5),
        ),
        Heading("What the instrument's table shows"),
        Table(
            ["Group", "Had the outcome", "Did not", "Share", "Likelihood ratio (95% interval)"],
            [
                [g.group, tally(g.with_outcome), tally(g.without_outcome), rate(g.observed_rate), _ratio(g)]
                for g in found.groups
            ],
            numeric=range(1, 5),
            caption="A likelihood ratio above 1 means that the group raises the odds of the outcome.",
        ),
        Paragraph(
            "Carrying a group to another base rate assumes that the instrument sorts people in the same way "
            "there. A group's probability describes the group, and not any one person in it.",
            small=True,
        ),
    ]
    subtitle = f"From {tally(found.people)} people, of whom {rate(found.sample_base_rate)} had the outcome"
    if found.miss_cost:
        subtitle += f"; a miss costs as much as {false_alarms(found.miss_cost)}"
    return Document("What each risk group means", blocks, subtitle, ADVICE_ONLY)


def _probability_chart(found: "RiskGroups") -> Spec:
    ends = [group.probability_interval[1] for group in found.groups if group.probability_interval]
    line = found.action_probability
    top = min(1.0, 1.1 * max(*ends, line or 0))
    x = axis("Probability of the outcome", (0, top), percent=True)
    marker = upright(line, "Act above this", x, line > 0.7 * top) if line else []
    figures = [Whisker(group.group, group.probability, group.probability_interval) for group in found.groups]
    return whiskers(f"At a base rate of {rate(found.base_rate)}", figures, x, extra=marker)
