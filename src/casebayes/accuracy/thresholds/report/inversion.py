"""The two questions, side by side."""

from typing import TYPE_CHECKING

from casebayes.accuracy.frequency_charts import Branch, frequency_tree, icon_array
from casebayes.reporting import theme
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import Block, Chart, Columns, Document, Figure, Figures, Paragraph, Table
from casebayes.reporting.head_counts import figure, one_in, people, rate
from casebayes.reporting.text import sentence_case

if TYPE_CHECKING:
    from casebayes.accuracy.thresholds.inversion import Inversion


def inversion_summary(found: "Inversion") -> str:
    if found.case_given_trait is None:
        return "Nobody has the trait, so it says nothing about who offends."
    both = (
        f"{sentence_case(one_in(found.trait_given_case))} offenders have the trait; "
        f"{one_in(found.case_given_trait)} people with the trait are offenders."
    )
    if found.innocent_per_case is None:
        return f"{both} Stopping everyone with the trait would find no offender at all."
    stopped = people(found.innocent_per_case)
    return (
        f"{both} Stopping everyone with the trait would stop {stopped} innocent "
        f"{'person' if stopped == '1' else 'people'} for each offender found."
    )


def _precisely(share: float | None) -> str:
    return f"{100 * share:.4g}%" if share and 1e-4 <= share < 0.9995 else rate(share)


def inversion_document(found: "Inversion") -> Document:
    cells = (
        found.cases_with_trait,
        found.cases_without_trait,
        found.others_with_trait,
        found.others_without_trait,
    )
    labels = ("with the trait", "without it") * 2
    leaves = [Branch(number, labels[at], picked=at % 2 == 0) for at, number in enumerate(cells)]
    rows = [
        ("With the trait", cells[0], cells[2], found.case_given_trait),
        ("Without it", cells[1], cells[3], found.case_given_no_trait),
        ("Everyone", cells[0] + cells[1], cells[2] + cells[3], found.base_rate),
    ]
    blocks: list[Block] = [
        Paragraph(inversion_summary(found), lead=True),
        Figures(
            [
                Figure(
                    "Offenders who have the trait", _precisely(found.trait_given_case), "P(trait | offence)"
                ),
                Figure(
                    "People with the trait who offend",
                    _precisely(found.case_given_trait),
                    "P(offence | trait)",
                ),
                Figure("Innocent people stopped", people(found.innocent_per_case), "for each offender found"),
            ]
        ),
        *_icon_arrays(found),
        Chart(
            frequency_tree("Where the two figures come from", ("offenders", "innocent people"), leaves),
            "A tree that splits the population by offence and then by trait. The table gives its numbers.",
            "The shaded boxes are everyone with the trait. The second question compares those two boxes.",
        ),
        Table(
            ["", "Offenders", "Innocent people", "Share who offend"],
            [
                [label, people(offenders), people(others), _precisely(share)]
                for label, offenders, others, share in rows
            ],
            numeric=(1, 2, 3),
        ),
        Paragraph(
            f"Likelihood ratio of the trait: {figure(found.likelihood_ratio)}. A trait that most offenders "
            "share can still say little about any one person who has it. If “offender” here means arrested "
            "or in custody, the figures also reflect who gets policed, and count people not found guilty.",
            small=True,
        ),
    ]
    return Document("The two questions", blocks, f"Among {people(found.population)} people", ADVICE_ONLY)


def _icon_arrays(found: "Inversion") -> list[Block]:
    if found.case_given_trait is None:
        return []
    offenders = icon_array(
        "Of {total} offenders", found.trait_given_case, "with the trait", "without it", theme.BLUE
    )
    holders = icon_array(
        "Of {total} people with the trait",
        found.case_given_trait,
        "offending",
        "innocent",
        theme.ORANGE,
    )
    return [
        Columns(
            [
                [
                    Chart(
                        offenders,
                        f"Dots showing that {one_in(found.trait_given_case)} offenders have the trait.",
                    )
                ],
                [
                    Chart(
                        holders,
                        f"Dots showing that {one_in(found.case_given_trait)} people with the trait offend.",
                    )
                ],
            ]
        )
    ]
