"""From counted paths to an event tree, its stages, and its chain event graph."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from casebayes.errors import InputError
from casebayes.progress import Progress, silent
from casebayes.structure.florets import Floret, stage_florets

MAX_SITUATIONS = 50_000


class PathStep(NamedTuple):
    """One edge of an event tree: a variable and the value that it took."""

    variable: str
    value: str


END = PathStep("", "")
"""The edge of a path that stops where others go on."""

Path = tuple[PathStep, ...]


@dataclass
class Situation:
    """A point in the tree where something has yet to happen. An edge with no child leads to a leaf."""

    path: Path
    counts: dict[PathStep, float] = field(default_factory=dict)
    children: dict[PathStep, int] = field(default_factory=dict)
    stage: int = 0
    position: int = 0


@dataclass(frozen=True)
class Edge:
    """An edge of a stage. ``probability`` is the posterior mean, with a 95% credible interval."""

    variable: str
    value: str
    seen: float
    probability: float
    probability_interval: tuple[float, float]


@dataclass(frozen=True)
class Stage:
    """Situations, by their places in the tree, whose next step has the same probabilities."""

    situations: list[int]
    edges: list[Edge]


@dataclass(frozen=True)
class StagedTree:
    """Situations are breadth first. Those in one ``position`` have the same whole future."""

    variables: list[str]
    alpha: float
    situations: list[Situation]
    stages: list[Stage]
    log_marginal_likelihood: float
    unmerged_log_marginal_likelihood: float

    @property
    def people(self) -> float:
        return sum(self.situations[0].counts.values())

    @property
    def positions(self) -> list[Situation]:
        """The chain event graph's vertices, less its sink: the first situation in each position."""
        first = {situation.position: situation for situation in reversed(self.situations)}
        return [first[position] for position in range(len(first))]


def stage_tree(
    variables: Sequence[str],
    paths: Mapping[Path, float],
    alpha: float,
    across_variables: bool = False,
    progress: Progress = silent,
) -> StagedTree:
    """``alpha`` is split equally down the tree. A path that is not listed cannot happen."""
    situations = _grow(paths)
    priors = [alpha] * len(situations)
    florets = []
    for prior, situation in zip(priors, situations, strict=True):
        for child in situation.children.values():
            priors[child] = prior / len(situation.counts)
        steps = tuple(situation.counts)
        kind = tuple(step.value.casefold() for step in steps) if across_variables else steps
        florets.append(Floret(kind, prior, list(situation.counts.values())))
    staging = stage_florets(florets, progress)
    stages: list[Stage] = []
    for members, chances in zip(staging.members, staging.chances, strict=True):
        for member in members:
            situations[member].stage = len(stages)
        steps = tuple(situations[members[0]].counts)
        stages.append(
            Stage(members, [Edge(s.variable, s.value, *c) for s, c in zip(steps, chances, strict=True)])
        )
    _place(situations)
    score = staging.log_marginal_likelihood
    return StagedTree(list(variables), alpha, situations, stages, score, staging.unmerged)


def _grow(paths: Mapping[Path, float]) -> list[Situation]:
    """Edges are sorted, so that the order of the rows cannot sway the search."""
    situations, below = [Situation(())], [list(paths)]
    for situation, through in zip(situations, below, strict=True):
        depth = len(situation.path)
        branches: dict[PathStep, list[Path]] = {}
        for path in through:
            branches.setdefault(path[depth] if len(path) > depth else END, []).append(path)
        for step in sorted(branches, key=lambda step: (step.value.casefold(), step.variable)):
            situation.counts[step] = sum(paths[path] for path in branches[step])
            if any(len(path) > depth + 1 for path in branches[step]):
                situation.children[step] = len(situations)
                situations.append(Situation((*situation.path, step)))
                below.append(branches[step])
        if len(situations) > MAX_SITUATIONS:
            raise InputError(
                f"The event tree has over {MAX_SITUATIONS:,} situations, which is the limit. "
                "Use fewer columns, or group their values."
            )
    return situations


def _place(situations: list[Situation]) -> None:
    """Number the positions so that every edge leads to a later one."""
    futures: dict[Hashable, int] = {}
    for situation in reversed(situations):
        onward = tuple(
            (step, situations[situation.children[step]].position if step in situation.children else -1)
            for step in situation.counts
        )
        situation.position = futures.setdefault((situation.stage, onward), len(futures))
    for situation in situations:
        situation.position = len(futures) - 1 - situation.position
