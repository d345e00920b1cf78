"""The reports on a staged tree and on a chain event graph that were learned from data."""

from datetime import date

from casebayes.model import Model
from casebayes.reporting.document import Block, Bullets, Document, Drawing, Heading, Notice, Paragraph, Table
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.head_counts import figure, tally
from casebayes.reporting.phrases import duration, percent_within, quoted
from casebayes.reporting.quantities import counted, day, listed, percent
from casebayes.structure.drawing import chain_svg, tree_svg, value_words
from casebayes.structure.rdceg import LearnedState, Rdceg
from casebayes.structure.rules import Rule, stage_rules
from casebayes.structure.tree import PathStep, StagedTree

_MOST_STAGES = 200
_MOST_RULES = 6
_FEW_STAYS = 10
_CAUTION = "Stages describe these data. They do not show that one step causes another."


def tree_summary(tree: StagedTree) -> str:
    return (
        f"The tree's {counted(len(tree.situations), 'situation')} fall into "
        f"{counted(len(tree.stages), 'stage')}. Within a stage, the data are best explained by one set of "
        "chances for the next step."
    )


def tree_document(tree: StagedTree, source: str) -> Document:
    blocks: list[Block] = [
        Paragraph(tree_summary(tree), lead=True),
        Paragraph(
            f"The log marginal likelihood is {tree.log_marginal_likelihood:,.6f}, against "
            f"{tree.unmerged_log_marginal_likelihood:,.2f} with no stages shared; higher is better. "
            f"The prior weighs as much as {tree.alpha:g} people. A path that is not in the table is "
            "taken to be impossible: to allow one, add it with a weight of 0.",
            small=True,
        ),
        Heading("The stages in words"),
        Bullets([_stage_sentence(tree, stage) for stage in range(min(len(tree.stages), _MOST_STAGES))]),
        Paragraph("Ranges are 95% credible intervals, and take the stages as known.", small=True),
    ]
    if (more := len(tree.stages) - _MOST_STAGES) > 0:
        blocks.append(Notice(f"{more:,} more stages are given only in the JSON form of this result."))
    pictures = {
        "Chain event graph": (
            chain_svg(tree),
            "Situations with the same whole future are one circle. Its number and colour give its stage.",
        ),
        "Event tree": (
            tree_svg(tree),
            "Circles are situations, numbered and coloured by stage; a white one has a stage to itself. Each "
            "path ends in its count, except in a large tree, whose last steps are left off.",
        ),
    }
    for title, (svg, caption) in pictures.items():
        too_large = Paragraph("It is too large to draw legibly.")
        blocks += [
            Heading(title),
            Drawing(svg, f"{title} of the stages above.", caption) if svg else too_large,
        ]
    subtitle = f"{tally(tree.people)} people in {source}: {', then '.join(tree.variables)}"
    return Document("Stages", blocks, subtitle, _CAUTION)


def _stage_sentence(tree: StagedTree, number: int) -> str:
    stage = tree.stages[number]
    rules, left_over = stage_rules(tree, number, _MOST_RULES)
    variables = list(dict.fromkeys(variable for variable, _ in rules))
    where = [
        (f"{variable}, " if len(variables) > 1 else "") + _rule_words(rule, first=number == 0)
        for variable, rule in rules
    ]
    where += [f"in {counted(left_over, 'more situation')}"] * bool(left_over)
    is_mixed = len({edge.variable for edge in stage.edges} - {""}) > 1
    chances = [
        (f"{edge.variable} " if edge.variable and (is_mixed or edge.variable != variables[0]) else "")
        + f"{quoted(value_words(PathStep(edge.variable, edge.value)))} "
        + percent_within(edge.probability, edge.probability_interval)
        for edge in stage.edges
    ]
    seen = tally(sum(edge.seen for edge in stage.edges))
    subject = "The next step" if is_mixed else " or ".join(variables)
    opening = f"Stage {number + 1}, seen {seen} times. {subject} is {listed(chances)}"
    return f"{opening}:\n" + ";\nor ".join(where) + "."


def _rule_words(rule: Rule, first: bool) -> str:
    if not rule:
        return "at the start" if first else "whatever came before"
    return "where " + listed(
        [
            f"{variable} is " + " or ".join(quoted(value) if value else "skipped" for value in values)
            for variable, values in rule.items()
        ]
    )


def rdceg_summary(graph: Rdceg) -> str:
    states = [state for state in graph.states.values() if state.next]
    return (
        f"Cases moved {sum(state.ended for state in states):,} times between {len(graph.states)} states. "
        f"Another {counted(sum(state.censored for state in states), 'stay')} had not ended when follow-up "
        "did, and count as lasting at least that long."
    )


def rdceg_document(graph: Rdceg, model: Model, source: str, as_of: date) -> Document:
    label = {name: state.label for name, state in zip(graph.states, model.states.values(), strict=True)}
    blocks: list[Block] = [Paragraph(rdceg_summary(graph), lead=True)]
    if not model.incident_states:
        text = "No state was named as an incident, so this model gives every case a risk of 0."
        blocks.append(Notice(text, "No incident"))
    if thin := [quoted(label[name]) for name, one in graph.states.items() if 0 < one.ended < _FEW_STAYS]:
        text = f"Fewer than {_FEW_STAYS} stays were seen to end in {listed(thin)}. Those figures are rough."
        blocks.append(Notice(text, "Few moves"))
    moves = [
        f"From {' or '.join(quoted(label[name]) for name in names)}, the next state is "
        + listed(
            [
                f"{quoted(label[to])} {percent_within(chance.probability, chance.interval)}"
                for to, chance in graph.states[names[0]].next.items()
            ]
        )
        + "."
        + " They are like stages: the data do not tell their chances apart." * (len(names) > 1)
        for names in graph.stages
    ]
    moves += [
        f"Nobody was seen to leave {quoted(label[name])} in {duration(state.days_seen)} of follow-up, so the "
        "model never leaves it."
        for name, state in graph.states.items()
        if not state.next
    ]
    first = "already under way" if graph.first_stays_under_way else "beginning on its date"
    blocks += [
        Drawing(graph_svg(model), "The states, and the moves between them."),
        Heading("Where a stay leads"),
        Bullets(moves),
        Heading("How long a stay lasts"),
        Table(
            ["State", "Start here", "Stays ended", "Cut short", "Mean stay, days", "Phases"],
            [[label[name], *_stay_cells(state)] for name, state in graph.states.items()],
            range(1, 6),
            "Ranges are 95% credible intervals. One phase means that leaving does not depend on the time "
            f"spent; more mean that stays cluster round the mean. Each case's first stay is read as {first}. "
            f"The log marginal likelihood is {graph.log_marginal_likelihood:,.2f}.",
        ),
    ]
    subtitle = f"{counted(graph.spells, 'spell')} of follow-up in {source}, up to {day(as_of)}"
    footer = (
        "A move that was never seen is taken to be impossible. A case with no “closed” row is taken to have "
        f"stayed in its last state until {day(as_of)}."
    )
    return Document("States, moves and stays", blocks, subtitle, footer)


def _stay_cells(state: LearnedState) -> list[str]:
    counts = [percent(state.prior), f"{state.ended:,}", f"{state.censored:,}"]
    if state.stay is None:
        return [*counts, "never left", ""]
    low, high = map(figure, state.stay.interval)
    return [*counts, f"{figure(state.stay.days)} ({low}–{high})", str(state.stay.phases)]
