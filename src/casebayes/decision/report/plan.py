"""The report on a plan, for the panel and for the record. A page can be built from the same parts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from casebayes.decision.cases import ACT_NOW
from casebayes.decision.plan import Allocation, Move, Placement
from casebayes.decision.report.charts import budget_chart
from casebayes.decision.report.policy import options_table
from casebayes.decision.report.wording import amount, caution, panel_words, plain_number
from casebayes.model.names import spaced
from casebayes.reporting.cautions import ADVICE_ONLY
from casebayes.reporting.document import (
    Block,
    Bullets,
    Chart,
    Columns,
    Document,
    Heading,
    Notice,
    Paragraph,
    Table,
)
from casebayes.reporting.quantities import counted, day, out_of, percent
from casebayes.reporting.text import one_line, sentence_case

TIE_RULE = (
    "Where cases are equal, the more useful option goes first to a case that held it in the previous plan, "
    "and then in order of reference."
)
ACT_NOW_LEAD = "Act now"
_OPTION_COLUMNS = ("option", "after")
_MOST_MOVES = 4
_NOT_WORKED_OUT = "–"


def summary(plan: Allocation) -> str:
    placed = sum(total.cases for total in plan.options)
    sentences = [
        f"The plan for {counted(placed, 'case')} has an expected loss of {amount(plan.expected_loss)}.",
        "No plan within these limits does better."
        if plan.exact
        else f"It is proven to be within {percent(plan.gap).replace('<', '')} of the best.",
    ]
    if plan.panel:
        sentences.append(f"The panel must look at {counted(len(plan.panel), 'case')} by name.")
    return " ".join(sentences)


def moves_text(plan: Allocation, moves: Sequence[Move]) -> str:
    labels = plan.labels
    named = [f"{one_line(move.case)} to {labels[move.after].lower()}" for move in moves[:_MOST_MOVES]]
    more = [f"{len(moves) - _MOST_MOVES:,} more"] if len(moves) > _MOST_MOVES else []
    return "; ".join(named + more) or "Nobody"


def plan_report(plan: Allocation, pictures: bool = True) -> Document:
    """Without ``pictures``, a table stands in for the curves and the policy is left out."""
    blocks: list[Block] = [
        Paragraph(summary(plan), lead=True, key="summary"),
        *status_section(plan),
        *caution(plan.illustrative, plan.provenance),
        *totals_section(plan),
        *panel_section(plan),
        *pins_section(plan),
        *budgets_section(plan, pictures),
        *near_misses_section(plan),
        *changes_section(plan),
        *cases_section(plan),
        *(inputs_section(plan) if pictures else []),
    ]
    dated = f"As of {day(plan.as_of)}. " if plan.as_of else ""
    models = f" Model: {', '.join(plan.models)}." if plan.models else ""
    subtitle = f"{dated}Losses and risks cover {counted(plan.horizon_days, 'day')}.{models}"
    urgent = {case.case: ACT_NOW_LEAD for case in plan.cases if not set(ACT_NOW).isdisjoint(case.panel)}
    title = "Adopted plan" if plan.adoption else "Proposed plan"
    return Document(title, with_leads(blocks, urgent), subtitle, ADVICE_ONLY)


def led_by(lead: str, option: str) -> str:
    return f"{lead} (plan: {option})"


def with_leads(blocks: Iterable[Block], leads: Mapping[str, str]) -> list[Block]:
    """Put a case's urgent fact before its option, in every table that gives one. ``leads`` go by case."""

    def led(table: Table) -> Table:
        rows = [
            [
                led_by(leads[case], cell) if case in leads and key in _OPTION_COLUMNS else cell
                for key, cell in zip(table.column_keys, row, strict=True)
            ]
            for case, row in zip(table.row_keys, table.rows, strict=True)
        ]
        return replace(table, rows=rows)

    return [
        led(block) if leads and isinstance(block, Table) and "case" in block.column_keys[:1] else block
        for block in blocks
    ]


def status_section(plan: Allocation) -> list[Block]:
    blocks: list[Block] = []
    if plan.adoption is None:
        blocks.append(
            Paragraph("Nothing takes effect until a supervisor adopts this plan.", key="not_adopted")
        )
    else:
        dissent = "Dissent:" if plan.adoption.dissent else "No dissent was recorded."
        blocks.append(Paragraph(f"Adopted by {plan.adoption.by} on {day(plan.adoption.on)}. {dissent}"))
        blocks += [Bullets(plan.adoption.dissent)] if plan.adoption.dissent else []
    if plan.timed_out:
        text = "The plan fits the budgets, but some figures are approximate or left out. Allow more time."
        blocks.append(Notice(text, "The time limit was reached"))
    return blocks


def totals_section(plan: Allocation) -> list[Block]:
    rows = [
        [
            sentence_case(total.label),
            f"{total.cases:,}",
            _figure(total.harmless),
            *map(amount, (total.harm, total.intrusion, total.cost)),
        ]
        for total in plan.options
    ]
    columns = ["Option", "Cases", "Expected to be harmless", "Harm to others", "Intrusion", "Cost"]
    note = (
        f"Harmless: would cause no incident within {counted(plan.horizon_days, 'day')} if nothing were done."
    )
    return (
        [Heading("The plan", key="totals"), Table(columns, rows, range(1, 6)), Paragraph(note, small=True)]
        if rows
        else []
    )


def panel_section(plan: Allocation) -> list[Block]:
    labels = plan.labels
    rows = [
        [
            case.case,
            sentence_case(panel_words(case.panel)) + _particulars(case, plan.horizon_days),
            labels[case.option],
        ]
        for case in sorted((case for case in plan.cases if case.panel), key=_by_need)
    ]
    text = "The figures alone cannot settle these cases, so people must decide what each one gets."
    table = Table.keyed("referred", {"case": "Case", "why": "Why", "option": "Option in this plan"}, rows)
    return [Heading("For the panel", key="panel"), Paragraph(text), table] if rows else []


def pins_section(plan: Allocation) -> list[Block]:
    if not plan.pins:
        return []
    labels = plan.labels
    rows = [
        [
            effect.pin.case,
            f"{'Forbid' if effect.pin.forbid else 'Pin'} {labels[effect.pin.option].lower()}",
            effect.pin.reason,
            _figure(effect.cost),
            _NOT_WORKED_OUT if effect.cost is None else moves_text(plan, effect.displaced),
        ]
        for effect in plan.pins
    ]
    blocks: list[Block] = [Heading("Supervisors' rulings", key="rulings")]
    if plan.pins_cost is not None:
        effect = f"add {amount(plan.pins_cost)} to the expected loss"
        blocks.append(
            Paragraph(f"The rulings {effect} and move {counted(len(plan.displaced), 'other case')}.")
        )
    columns = {
        "case": "Case",
        "ruling": "Ruling",
        "reason": "Reason",
        "cost": "Added loss",
        "moves": "Who else moves",
    }
    return [*blocks, Table.keyed("pins", columns, rows, ["cost"]), *displaced_section(plan)]


def displaced_section(plan: Allocation) -> list[Block]:
    labels = plan.labels
    moves = [[move.case, labels[move.before], labels[move.after]] for move in plan.displaced]
    columns = {"case": "Displaced case", "before": "Without the rulings", "after": "With them"}
    return [Table.keyed("displaced", columns, moves)] if moves else []


def budgets_section(plan: Allocation, pictures: bool = True) -> list[Block]:
    if not plan.resources:
        return []
    rows = [
        [
            sentence_case(spaced(each.resource)),
            f"{plain_number(each.used)} of {plain_number(each.budget)}",
            amount(each.price),
            _figure(each.one_more_saves),
            _NOT_WORKED_OUT if each.one_more_saves is None else moves_text(plan, each.one_more_moves),
        ]
        for each in plan.resources
    ]
    columns = ["Resource", "Used", "Worth per unit", "One more saves", "Who would move"]
    note = (
        "Worth per unit is the loss saved at the margin if options could be divided. One more unit may "
        "save nothing, where an option needs several."
    )
    blocks: list[Block] = [
        Heading("Budgets", key="budgets"),
        Table(columns, rows, (1, 2, 3)),
        Paragraph(note, small=True),
    ]
    curved = [each for each in plan.resources if len(each.curve) > 1]
    if curved:
        blocks.append(Heading("Loss against each budget, with the others held"))
    if pictures:
        charts = [
            Chart(
                budget_chart(plan, each),
                f"The least expected loss against the budget of {spaced(each.resource)}.",
            )
            for each in curved
        ]
        return blocks + [
            Columns([charts[at : at + 1], charts[at + 1 : at + 2]]) for at in range(0, len(charts), 2)
        ]
    curves = [
        [
            sentence_case(spaced(each.resource)),
            "; ".join(f"{plain_number(point.budget)}: {amount(point.expected_loss)}" for point in each.curve),
        ]
        for each in curved
    ]
    return [*blocks, Table(["Resource", "Expected loss at each budget"], curves)] if curves else blocks


def near_misses_section(plan: Allocation) -> list[Block]:
    labels = plan.labels
    rows = [
        [
            miss.case,
            labels[miss.option],
            labels[miss.wanted] + (" (lost a tie)" if miss.tied else ""),
            amount(miss.benefit),
        ]
        for miss in plan.near_misses
    ]
    columns = {
        "case": "Case, nearest first",
        "option": "Gets",
        "wanted": "Missed",
        "benefit": "Would have saved",
    }
    table = Table.keyed("near_misses", columns, rows, ["benefit"])
    return [Heading("Who just missed out", key="missed"), table] if rows else []


def changes_section(plan: Allocation) -> list[Block]:
    if plan.changes is None:
        return []
    labels, here = plan.labels, {case.case for case in plan.cases}
    rows = [
        [
            move.case,
            labels.get(move.before) or sentence_case(spaced(move.before or "")),
            labels[move.after] if move.case in here else "No longer in the plan",
        ]
        for move in plan.changes
    ]
    table = Table.keyed("moves", {"case": "Case", "before": "Was", "after": "Now"}, rows)
    heading = Heading("Changes from the previous plan", key="changes")
    return [heading, table if rows else Paragraph("Nothing has changed.")]


def cases_section(plan: Allocation) -> list[Block]:
    labels, ruled = plan.labels, plan.rulings
    rows = [
        [
            case.case,
            labels[case.option],
            _NOT_WORKED_OUT if case.risk is None else out_of(case.risk),
            _figure((case.expected_loss or {}).get(case.option or "")),
            "; ".join(
                ["Ruling"] * (case.case in ruled) + [f"Panel: {panel_words(case.panel)}"] * bool(case.panel)
            ),
        ]
        for case in in_order(plan, plan.cases)
    ]
    risk = f"{plan.horizon_days:,}-day risk, if left"
    columns = {"case": "Case", "option": "Option", "risk": risk, "loss": "Expected loss", "note": "Note"}
    table = Table.keyed("placements", columns, rows, ("risk", "loss"))
    return [Heading("Every case", key="cases"), table, Paragraph(TIE_RULE, small=True)] if rows else []


def in_order(plan: Allocation, cases: Iterable[Placement]) -> list[Placement]:
    """By option, from the last in the policy to the first, and then by reference."""
    rank = {option: place for place, option in enumerate(reversed(plan.labels))}
    return sorted(cases, key=lambda case: (rank[case.option], case.case.casefold()))


def inputs_section(plan: Allocation) -> list[Block]:
    return [
        Heading("The policy behind this plan", key="policy"),
        *(options_table(policy) for policy in plan.policies),
    ]


def _particulars(case: Placement, horizon: int) -> str:
    if case.risk_at_large is None:
        return f": {case.error}" if case.error else ""
    release = f"free in {counted(case.release_days, 'day')}" if case.release_days else "no release recorded"
    if case.release_days == 1:
        # As is someone whose restraint is in doubt.
        release = "counted as free from tomorrow"
    return f" ({release}; at large, {out_of(case.risk_at_large)} within {counted(horizon, 'day')})"


def _by_need(case: Placement) -> tuple[bool, bool, str]:
    return set(ACT_NOW).isdisjoint(case.panel), case.expected_loss is not None, case.case.casefold()


def _figure(number: float | None) -> str:
    return _NOT_WORKED_OUT if number is None else amount(number)
