"""The forward filter over tables of numbers, and its reverse-mode derivative with respect to them.

The engine's forward–backward pass gives the gradient of the likelihood alone. Learning also rewards the
filtered belief at each look for foretelling what followed, and that needs the filter's own derivative.
"""

from typing import NamedTuple

import numpy as np

from casebayes.kernels import Floats, Ints, Records, kernel

WIDTH = 8
"""Every table is padded with zeros to this many stages, so that the loops compile to vector code."""

TRAINING_STEP = np.dtype(
    [
        ("transition", np.int32),
        ("emission", np.int32),
        ("outcome", np.int32),  # what followed a look taken after this step, or -1 if none is taken
        ("scored", np.int32),  # 0 if the filter conditions on the step without scoring it
        ("weight", np.float64),  # of its likelihood and its look
    ]
)


class Tables(NamedTuple):
    """The numbers that steps point to. Gradients come in the same shapes."""

    prior: Floats
    """(regime, stage)."""
    transitions: Floats
    """(transition, regime, from, to): moving over some periods with no record but the last one's."""
    emissions: Floats
    """(emission, regime, stage): the likelihood of a period's records, up to a constant."""
    outcomes: Floats
    """(outcome, regime, stage): the chance of what followed a look."""


@kernel
def score_histories(
    steps: Records, offsets: Ints, tables: Tables, look_weight: float, gradient: Tables
) -> Floats:
    """Each history's log likelihood and the log chance of its outcomes, as two columns.

    Adds to ``gradient`` the derivative of the first column plus ``look_weight`` times the second.
    """
    prior, transitions, emissions, outcomes = tables
    d_prior, d_transitions, d_emissions, d_outcomes = gradient
    regimes, longest = len(prior), np.max(offsets[1:] - offsets[:-1])
    scores = np.zeros((len(offsets) - 1, 2))
    beliefs, moved = np.empty((longest + 1, regimes, WIDTH)), np.empty((longest, regimes, WIDTH))
    masses, chances = np.empty(longest), np.empty(longest)
    adjoint, row = np.empty((regimes, WIDTH)), np.empty(WIDTH)
    beliefs[0] = prior
    for history in range(len(offsets) - 1):
        first, length = offsets[history], offsets[history + 1] - offsets[history]
        for at in range(length):
            step, mass = steps[first + at], 1e-300
            for r in range(regimes):
                for j in range(WIDTH):
                    total = 0.0
                    for i in range(WIDTH):
                        total += beliefs[at, r, i] * transitions[step.transition, r, i, j]
                    row[j] = total
                for j in range(WIDTH):
                    moved[at, r, j] = row[j]
                    beliefs[at + 1, r, j] = row[j] * emissions[step.emission, r, j]
                    mass += row[j] * emissions[step.emission, r, j]
            masses[at], shrink = mass, 1 / mass
            for r in range(regimes):
                for j in range(WIDTH):
                    beliefs[at + 1, r, j] *= shrink
            if step.scored:
                scores[history, 0] += step.weight * np.log(mass)
            if step.outcome >= 0:
                chance = 1e-300
                for r in range(regimes):
                    for j in range(WIDTH):
                        chance += beliefs[at + 1, r, j] * outcomes[step.outcome, r, j]
                chances[at] = chance
                scores[history, 1] += step.weight * np.log(chance)

        adjoint[:] = 0.0
        for at in range(length - 1, -1, -1):
            step = steps[first + at]
            if step.outcome >= 0:
                pull = step.weight * look_weight / chances[at]
                for r in range(regimes):
                    for j in range(WIDTH):
                        adjoint[r, j] += pull * outcomes[step.outcome, r, j]
                        d_outcomes[step.outcome, r, j] += pull * beliefs[at + 1, r, j]
            shift, shrink = float(step.scored * step.weight), 1 / masses[at]
            for r in range(regimes):
                for j in range(WIDTH):
                    shift -= adjoint[r, j] * beliefs[at + 1, r, j]
            for r in range(regimes):
                for j in range(WIDTH):
                    row[j] = (adjoint[r, j] + shift) * shrink
                for j in range(WIDTH):
                    d_emissions[step.emission, r, j] += row[j] * moved[at, r, j]
                for j in range(WIDTH):
                    row[j] *= emissions[step.emission, r, j]
                for i in range(WIDTH):
                    total, before = 0.0, beliefs[at, r, i]
                    for j in range(WIDTH):
                        total += transitions[step.transition, r, i, j] * row[j]
                    for j in range(WIDTH):
                        d_transitions[step.transition, r, i, j] += before * row[j]
                    adjoint[r, i] = total
        for r in range(regimes):
            for j in range(WIDTH):
                d_prior[r, j] += adjoint[r, j]
    return scores
