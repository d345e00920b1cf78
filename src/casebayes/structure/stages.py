"""A staged tree and its chain event graph, learned from a table of paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any

from casebayes import checks
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.structure.drawing import chain_svg, tree_svg
from casebayes.structure.paths import read_paths
from casebayes.structure.report import tree_document, tree_summary
from casebayes.structure.tree import StagedTree, stage_tree
from casebayes.tables import ReadOptions, Source

ALPHA_LIMITS = (1e-6, 1e9)
ALPHA = Param("A", "The prior's weight, in imaginary people.")


@dataclass(frozen=True, repr=False)
class Stages(Result):
    """A staged tree and its chain event graph. As a frame: a row for each edge of each stage."""

    source: str
    tree: StagedTree

    @property
    def log_marginal_likelihood(self) -> float:
        return self.tree.log_marginal_likelihood

    def summary(self) -> str:
        return tree_summary(self.tree)

    def to_document(self) -> Document:
        return tree_document(self.tree, self.source)

    def graph_svg(self) -> str | None:
        """The chain event graph, or ``None`` if it is too large to read."""
        return chain_svg(self.tree)

    def tree_svg(self) -> str | None:
        """The staged tree, or ``None`` if it is too large to read."""
        return tree_svg(self.tree)

    def to_dict(self) -> dict[str, Any]:
        """Stages and positions are numbered from 1. An edge to ``None`` ends at the sink."""
        tree = self.tree
        stages = [
            {
                "stage": number,
                "situations": [dict(tree.situations[at].path) for at in stage.situations],
                "probabilities": {
                    # Where a step may be skipped, two variables' values can have one name.
                    f"{edge.variable}={edge.value}"
                    if len({e.value for e in stage.edges}) < len(stage.edges)
                    else edge.value: edge.probability
                    for edge in stage.edges
                },
                "edges": plain(stage.edges),
            }
            for number, stage in enumerate(tree.stages, 1)
        ]
        positions = [
            {
                "position": one.position + 1,
                "stage": one.stage + 1,
                "edges": [
                    step._asdict()
                    | {
                        "to": tree.situations[one.children[step]].position + 1
                        if step in one.children
                        else None
                    }
                    for step in one.counts
                ],
            }
            for one in tree.positions
        ]
        return {
            "log_marginal_likelihood": tree.log_marginal_likelihood,
            "unmerged_log_marginal_likelihood": tree.unmerged_log_marginal_likelihood,
            "alpha": tree.alpha,
            "people": tree.people,
            "variables": tree.variables,
            "stages": stages,
            "positions": positions,
            "summary": self.summary(),
        }

    def _rows(self) -> list[dict[str, Any]]:
        stages = enumerate(self.tree.stages, 1)
        return [{"stage": number, **plain(edge)} for number, stage in stages for edge in stage.edges]


def stages(
    source: Annotated[
        Source, params.TABLE.on_form("File of paths", "A row for each person, and a column for each step.")
    ],
    weight: Annotated[
        str | None,
        params.WEIGHT.on_form(
            "Column that counts people", "Its heading, if a row stands for more than one.", main=True
        ),
    ] = None,
    alpha: Annotated[float | None, ALPHA] = None,
    *,
    steps: Annotated[
        Sequence[str],
        Param(
            "COL", "Paths: a step's column. Repeat, in order. Default: all.", params.NAMES, flag="--step"
        ).on_form(
            "Columns that are steps", "Their headings in order, with commas between. Otherwise all are."
        ),
    ] = (),
    across_variables: Annotated[bool, Param("", "Paths: let different steps share a stage.")] = False,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> Stages:
    """Find which situations in a table of paths share their probabilities.

    Parameters
    ----------
    source
        A table with a column for each step, in order of events. A blank is a step that the path skips.
    weight
        The heading of a column that says how many took each path. 0 makes an unseen path possible.
    alpha
        The prior's weight, in imaginary people. Default: the most values that any step has.
    steps
        The headings of the steps, in order. Default: every column but the weight.
    across_variables
        Let different steps share a stage where their values have the same names.
    progress
        Called with the share of the work that is done, and what is being done.

    Examples
    --------
    >>> import polars as pl
    >>> paths = pl.DataFrame({"area": list("NNSS"), "harm": ["no", "yes"] * 2, "people": [30, 9, 31, 10]})
    >>> [len(stage.situations) for stage in stages(paths, weight="people").tree.stages]
    [1, 2]
    """
    if alpha is not None:
        checks.within("alpha", alpha, *ALPHA_LIMITS)
    variables, paths, name = read_paths(source, weight, steps, options)
    if alpha is None:
        seen = [step.variable for step in {step for path in paths for step in path}]
        alpha = max(map(seen.count, variables))
    return Stages(PurePath(name).name, stage_tree(variables, paths, float(alpha), across_variables, progress))
