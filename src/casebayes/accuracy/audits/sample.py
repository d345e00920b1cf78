"""The rows of an audit, as arrays."""

from dataclasses import dataclass, replace

import numpy as np

from casebayes.accuracy.roc import Roc
from casebayes.accuracy.scales import Labels, ScoreScale
from casebayes.kernels import Bools, Floats


@dataclass(frozen=True)
class ScoreColumn:
    """One column of scores. Only a rating that is being compared may hold NaN, for a blank."""

    name: str
    scores: Floats
    scale: ScoreScale
    probabilities: bool


@dataclass(frozen=True)
class Sample:
    """The people of an audit. The first of ``ratings`` is the score under audit."""

    ratings: tuple[ScoreColumn, ...]
    outcomes: Bools
    weights: Floats | None = None
    groups: Labels | None = None
    periods: Labels | None = None

    def where(self, keep: Bools) -> "Sample":
        if keep.all():
            return self
        return Sample(
            tuple(replace(rating, scores=rating.scores[keep]) for rating in self.ratings),
            self.outcomes[keep],
            None if self.weights is None else self.weights[keep],
            self.groups and Labels(self.groups.names, self.groups.codes[keep]),
            self.periods and Labels(self.periods.names, self.periods.codes[keep]),
        )

    def roc(self, rating: int = 0) -> Roc:
        return Roc.of(self.ratings[rating].scores, self.outcomes, self.weights)

    def rocs_by(self, labels: Labels | None) -> dict[str, Roc]:
        """A curve for each label that has any rows."""
        if labels is None:
            return {}
        ends = np.cumsum(np.bincount(labels.codes, minlength=len(labels.names)))
        members = np.split(np.argsort(labels.codes, kind="stable"), ends)
        scores, weights = self.ratings[0].scores, self.weights
        return {
            name: Roc.of(scores[rows], self.outcomes[rows], None if weights is None else weights[rows])
            for name, rows in zip(labels.names, members, strict=False)
            if len(rows)
        }
