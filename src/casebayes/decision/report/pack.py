"""The panel's pack: what was decided last time, what has moved since, and what is proposed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from casebayes.decision.cases import HELD, panel_reasons, weak_flags
from casebayes.decision.plan import Allocation
from casebayes.decision.report.plan import (
    changes_section,
    near_misses_section,
    panel_section,
    pins_section,
    status_section,
)
from casebayes.decision.report.wording import caution, panel_words
from casebayes.model.names import spaced
from casebayes.reporting.document import Block, Heading, Paragraph, Table, without
from casebayes.reporting.quantities import counted, day, out_of
from casebayes.reporting.text import sentence_case

_MOVEMENTS = 10
_LEAST_MOVE = 0.1
"""The smallest change that is listed, as a share of the earlier risk."""


@dataclass(frozen=True, slots=True)
class Movement:
    """An open case's risk at the last meeting and now. ``None`` is no figure."""

    case: str
    before: float | None
    after: float | None
    flags: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Decided:
    case: str
    by: str
    summary: str
    option: str
    advised: str


@dataclass(frozen=True)
class Background:
    """What has happened since the last plan."""

    since: date
    horizon_days: int
    movements: Sequence[Movement]
    closed: Sequence[str]
    decisions: Sequence[Decided]
    last_plan: Allocation | None


def supporting_sections(background: Background, proposal: Allocation) -> list[Block]:
    """The figures that follow the two sections of the agenda."""
    return [
        Heading("3. What is proposed", key="proposed"),
        *caution(proposal.illustrative, proposal.provenance),
        *status_section(proposal),
        Paragraph(_shares(proposal)),
        *without(panel_section(proposal), "panel"),
        *changes_section(proposal),
        *pins_section(proposal),
        *near_misses_section(proposal),
        *_last_time(background),
        *_movements(background, {case.case for case in proposal.cases if HELD in case.panel}),
    ]


def _shares(plan: Allocation) -> str:
    shares = ", ".join(f"{total.label.lower()} {total.cases:,}" for total in plan.options if total.cases)
    return f"Cases under each option: {shares or 'none'}."


def with_names(blocks: Iterable[Block], names: Mapping[str, str]) -> list[Block]:
    """Each person's name after their reference, in the tables that have a case to a row."""

    def named(table: Table) -> Table:
        pairs = zip(table.row_keys, table.rows, strict=True)
        rows = [[f"{case} {names.get(case, '')}".strip(), *rest] for case, (_, *rest) in pairs]
        return replace(table, rows=rows)

    return [named(block) if isinstance(block, Table) and lists_cases(block) else block for block in blocks]


def lists_cases(table: Table) -> bool:
    """Whether each row is one case, whose reference is the row's key and its first cell."""
    return "case" in table.column_keys[:1]


def shortened(blocks: Iterable[Block], most: int) -> list[Block]:
    """The blocks with each long table cut, and a line that says by how much."""
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Table) and len(block.rows) > most:
            more = Paragraph(f"And {len(block.rows) - most:,} more, not listed here.", small=True)
            kept += [replace(block, rows=block.rows[:most], row_keys=block.row_keys[:most]), more]
        else:
            kept.append(block)
    return kept


def _last_time(background: Background) -> list[Block]:
    blocks: list[Block] = [Heading("4. What was decided last time", key="last_time")]
    if (plan := background.last_plan) is None:
        blocks.append(Paragraph("This team has not yet adopted a plan."))
    else:
        labels = plan.labels
        blocks += [*status_section(plan), Paragraph(_shares(plan))]
        rulings = [
            [pin.case, f"{labels[pin.option]} {'forbidden' if pin.forbid else 'pinned'}", pin.reason]
            for pin in (effect.pin for effect in plan.pins)
        ]
        columns = {"case": "Case", "ruling": "Ruling", "reason": "Reason"}
        blocks += [Table.keyed("last_rulings", columns, rulings)] if rulings else []
    rows = [[each.case, each.summary, each.by, _against_advice(each)] for each in background.decisions]
    title = Paragraph(f"Decisions on single cases since {day(background.since)}:")
    columns = {"case": "Case", "decision": "Decision", "by": "By", "advice": "Advice"}
    return [*blocks, title, Table.keyed("decisions", columns, rows)] if rows else blocks


def _against_advice(decided: Decided) -> str:
    if not (decided.option and decided.advised):
        return "–"
    return "Followed" if decided.option == decided.advised else f"Overruled: was {spaced(decided.advised)}"


def _movements(background: Background, held: Collection[str]) -> list[Block]:
    moved = [
        (each.after - each.before, each)
        for each in background.movements
        if each.before is not None
        and each.after is not None
        and abs(each.after - each.before) > _LEAST_MOVE * each.before
    ]
    moved.sort(key=lambda pair: -abs(pair[0]))
    risen = [each for change, each in moved if change > 0][:_MOVEMENTS]
    fallen = [each for change, each in moved if change < 0][:_MOVEMENTS]
    new = sorted(
        (each for each in background.movements if each.before is None), key=lambda m: -(m.after or 0)
    )
    within = counted(background.horizon_days, "day")
    blocks: list[Block] = [
        Heading("5. What has moved", key="moved"),
        Paragraph(f"The risk of an incident within {within}, on {day(background.since)} and now."),
    ]
    columns = {"case": "Case", "then": "Then", "now": "Now", "caution": "Caution"}
    for key, title, some in (
        ("risen", "Largest rises", risen),
        ("fallen", "Largest falls", fallen),
        ("new", "With no figure then", new),
    ):
        if rows := [[each.case, *_risks(each), _weakness(each, each.case in held)] for each in some]:
            blocks += [Paragraph(f"{title}:"), Table.keyed(key, columns, rows, ("then", "now"))]
    if not (moved or new):
        blocks.append(Paragraph("No figure has moved by more than a tenth."))
    if background.closed:
        blocks += [Paragraph("Closed since then:"), _references("closed", background.closed)]
    return blocks


def _risks(movement: Movement) -> list[str]:
    return ["–" if risk is None else out_of(risk) for risk in (movement.before, movement.after)]


def _weakness(movement: Movement, held: bool) -> str:
    return sentence_case(
        panel_words(panel_reasons(weak_flags(movement.flags), movement.after is not None, held))
    )


def _references(key: str, cases: Iterable[str]) -> Table:
    return Table.keyed(key, {"case": "Case"}, [[case] for case in cases])
