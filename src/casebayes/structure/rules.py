"""A stage's situations as a few short conditions."""

import numpy as np

from casebayes.kernels import Bools, Records
from casebayes.structure.tree import StagedTree

Rule = dict[str, list[str]]
"""Each variable named has one of its listed values. An empty value means that the step was skipped."""


def stage_rules(tree: StagedTree, stage: int, most: int) -> tuple[list[tuple[str, Rule]], int]:
    """Up to ``most`` rules, each with the variable to be settled next; and the situations left over.

    Among the situations that settle that variable, a rule fits only those of this stage.
    """
    asked = [next((step.variable for step in one.counts if step.variable), "") for one in tree.situations]
    members = tree.stages[stage].situations
    rules: list[tuple[str, Rule]] = []
    left_over = 0
    for variable in dict.fromkeys(asked[member] for member in members):
        rivals = [
            one
            for one, own in zip(tree.situations, asked, strict=True)
            if own == variable or (variable and any(step.variable == variable for step in one.counts))
        ]
        answers = [dict(one.path) for one in rivals]
        values = np.array([[given.get(name, "") for given in answers] for name in tree.variables])
        outside = np.array([one.stage != stage for one in rivals])
        waiting, found = ~outside, list[Bools]()
        while waiting.any() and len(rules) + len(found) < most:
            fits = _widest(values, int(waiting.argmax()), outside)
            covered = fits.all(axis=0)
            found = [*(old for old in found if (old.all(axis=0) & ~covered).any()), fits]
            waiting &= ~covered
        for fits in found:
            rule = {
                name: np.unique(values[at, fits[at]]).tolist()
                for at, name in enumerate(tree.variables)
                if not fits[at].all()
            }
            rules.append((variable, rule))
        left_over += int(waiting.sum())
    return rules, left_over


def _widest(values: Records, seed: int, outside: Bools) -> Bools:
    """``[variables, situations]``: who meets each of the seed's conditions, loosened as far as is true."""
    fits: Bools = values == values[:, [seed]]
    for at in reversed(range(len(fits))):
        if not (outside & np.delete(fits, at, axis=0).all(axis=0)).any():
            fits[at] = True
    for at in np.flatnonzero(~fits.all(axis=1)).tolist():
        rest = np.delete(fits, at, axis=0).all(axis=0)
        fits[at] = np.isin(values[at], np.setdiff1d(values[at, rest], values[at, rest & outside]))
    return fits
