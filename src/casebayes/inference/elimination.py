"""Variable elimination over tasks: a plan for summing over their patterns without listing them.

Signals that name the same tasks form one *factor*, which is on if any of those tasks is active. Tasks
joined by factors form a *group*. A group's tasks are settled one at a time, and all that needs
remembering between them is which unfinished factors are already on. Each such memory is a node, and each
way to settle a task an edge, so one signal over twenty tasks costs 78 edges and not a million patterns.
"""

from typing import NamedTuple

import numpy as np

from casebayes.errors import InputError
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Ints, Records, offsets_of
from casebayes.model import Model

MAX_EDGES = 20_000

EDGE = np.dtype([("source", np.int64), ("target", np.int64), ("task", np.int64), ("active", np.int64)])
SETTLED = np.dtype([("factor", np.int64), ("on", np.int64)])


class EliminationPlan(NamedTuple):
    factor_of_channel: Ints
    """-1 for a channel that depends on the state directly."""
    group_of_factor: Ints
    edge_offsets: Ints
    """By group. Its paths run from node 0 to its last edge's target."""
    edges: Records
    settled_offsets: Ints
    """By edge."""
    settled: Records
    """The factors that an edge shows to be on or off."""
    group_of_channel: Ints
    """Again -1 for one that depends on the state directly."""


_Edge = tuple[tuple[int, int, int, int], list[tuple[int, int]]]


def plan_tasks(model: Model) -> EliminationPlan:
    vocabulary = Vocabulary.of(model)
    number = {name: task for task, name in enumerate(model.tasks)}
    factors = {frozenset([task]): task for task in number.values()}
    factor_of_channel = np.full(len(vocabulary.channels), -1)
    factor_of_channel[vocabulary.first_task : vocabulary.first_judgement] = list(number.values())
    for channel, signal in enumerate(model.signals.values()):
        if signal.tasks:
            tasks = frozenset(number[name] for name in signal.tasks)
            factor_of_channel[channel] = factors.setdefault(tasks, len(factors))

    groups: list[frozenset[int]] = []
    for tasks in factors:
        joined = tasks.union(*(group for group in groups if group & tasks))
        groups = [group for group in groups if not group & tasks] + [joined]
    group_of_factor = np.empty(len(factors), np.int64)
    diagrams = []
    for group, tasks in enumerate(groups):
        own = {factor: members for members, factor in factors.items() if members <= tasks}
        group_of_factor[list(own)] = group
        diagrams.append(_diagram(tasks, own, list(model.tasks)))
    edges = [edge for diagram in diagrams for edge in diagram]
    return EliminationPlan(
        factor_of_channel,
        group_of_factor,
        offsets_of(np.array([len(diagram) for diagram in diagrams], np.int64)),
        np.array([ends for ends, _ in edges], EDGE),
        offsets_of(np.array([len(settled) for _, settled in edges], np.int64)),
        np.array([pair for _, settled in edges for pair in settled], SETTLED),
        np.append(group_of_factor, -1)[factor_of_channel],
    )


def _diagram(tasks: frozenset[int], factors: dict[int, frozenset[int]], names: list[str]) -> list[_Edge]:
    touching = {task: frozenset(factor for factor, own in factors.items() if task in own) for task in tasks}
    unsettled = {factor: len(own) for factor, own in factors.items()}
    begun: frozenset[int] = frozenset()
    begun_at: dict[int, int] = {}
    layer = {begun: 0}
    edges: list[_Edge] = []

    def finished_by(task: int) -> frozenset[int]:
        return frozenset(factor for factor in touching[task] if unsettled[factor] == 1)

    def widening(task: int) -> tuple[int, int, int]:
        """A task that opens factors at most doubles the nodes, and each that it finishes may halve them.

        Among equals, going on from the factor begun last keeps few open at once.
        """
        opens = bool(touching[task] - begun - finished_by(task))
        return (
            opens - len(finished_by(task) & begun),
            -max((begun_at[factor] for factor in touching[task] & begun), default=0),
            len(touching[task]),
        )

    remaining = sorted(tasks)
    while remaining:
        task = min(remaining, key=widening)
        remaining.remove(task)
        finished, first_node = finished_by(task), max(layer.values()) + 1
        following: dict[frozenset[int], int] = {}
        for already_on, source in layer.items():
            for active, on in enumerate((already_on, already_on | touching[task])):
                target = following.setdefault(on - finished, first_node + len(following))
                settled = [(factor, 1) for factor in on - already_on] + [
                    (factor, 0) for factor in finished - on
                ]
                edges.append(((source, target, task, active), sorted(settled)))
        if len(edges) > MAX_EDGES:
            raise InputError(
                f"signals: {len(tasks)} tasks, among them {names[task]}, are joined by so many overlapping "
                f"signals that summing over them would take more than {MAX_EDGES:,} terms a period. "
                "Let fewer signals name several tasks."
            )
        layer, begun = following, (begun | touching[task]) - finished
        for factor in touching[task]:
            unsettled[factor] -= 1
            begun_at.setdefault(factor, len(edges))
    return edges
