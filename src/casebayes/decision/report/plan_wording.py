"""A plan in sentences."""

from collections import defaultdict
from collections.abc import Sequence

from casebayes.decision.plan import Move, Plan
from casebayes.decision.report.wording import amount
from casebayes.reporting.quantities import counted, percent
from casebayes.reporting.text import one_line, sentence_case

TIE_RULE = (
    "Where cases are equal, the more useful option goes first to a case that held it in the previous plan, "
    "and then in order of reference."
)
_MOST_MOVES = 4


def labels_of(plan: Plan) -> dict[str | None, str]:
    return {None: "No option"} | {total.option: sentence_case(total.label) for total in plan.options}


def summary(plan: Plan) -> str:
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


def rulings_by_case(plan: Plan) -> dict[str, str]:
    labels, rulings = labels_of(plan), defaultdict(list)
    for effect in plan.pins:
        pin = effect.pin
        rulings[pin.case].append(
            f"{labels[pin.option]} {'forbidden' if pin.forbid else 'pinned'}: {pin.reason}"
        )
    return {case: "; ".join(own) for case, own in rulings.items()}


def moves_text(plan: Plan, moves: Sequence[Move]) -> str:
    labels = labels_of(plan)
    named = [f"{one_line(move.case)} to {labels[move.after].lower()}" for move in moves[:_MOST_MOVES]]
    more = [f"{len(moves) - _MOST_MOVES:,} more"] if len(moves) > _MOST_MOVES else []
    return "; ".join(named + more) or "Nobody"
