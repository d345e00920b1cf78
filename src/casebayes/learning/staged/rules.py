"""A stage's situations as a few short conditions."""

import numpy as np

from casebayes.learning.staged.tree import StagedTree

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
        rivals = [one for one, own in zip(tree.situations, asked, strict=True) if own == variable]
        answers = [dict(one.path) for one in rivals]
        values = np.array([[given.get(name, "") for given in answers] for name in tree.variables])
        outside = np.array([one.stage != stage for one in rivals])
        waiting = ~outside
        while waiting.any() and len(rules) < most:
            fits = values == values[:, [waiting.argmax()]]
            for at in reversed(range(len(fits))):
                if not (outside & np.delete(fits, at, axis=0).all(axis=0)).any():
                    fits[at] = True
            for at in np.flatnonzero(~fits.all(axis=1)).tolist():
                rest = np.delete(fits, at, axis=0).all(axis=0)
                fits[at] = np.isin(values[at], np.setdiff1d(values[at, rest], values[at, rest & outside]))
            rule = {
                name: np.unique(values[at, fits[at]]).tolist()
                for at, name in enumerate(tree.variables)
                if not fits[at].all()
            }
            rules.append((variable, rule))
            waiting &= ~fits.all(axis=0)
        left_over += int(waiting.sum())
    return rules, left_over
