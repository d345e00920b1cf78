"""Users' ratings and labels as numbers. Inside an audit, a higher score is always riskier."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from casebayes import checks
from casebayes.errors import quote, suggest

Score = float | str


@dataclass(frozen=True)
class Labels:
    """A categorical column. Each code indexes ``names``, and is one past the end for a blank."""

    names: list[str]
    codes: NDArray[np.uint16]


@dataclass(frozen=True)
class ScoreScale:
    """``levels`` names a rating's steps, least risky first. It is empty where scores are numbers."""

    levels: tuple[str, ...] = ()
    lower_is_riskier: bool = False

    def inward(self, threshold: Score, scores: NDArray[np.float64]) -> float:
        """A threshold as typed, on the scale of the ``scores``, which say what a percentage means."""
        if self.levels:
            text = f"{threshold:g}" if isinstance(threshold, float) else str(threshold)
            folded = [level.casefold() for level in self.levels]
            if text.strip().casefold() not in folded:
                checks.refuse("threshold", f"got {quote(text)}; {suggest(text, self.levels)}")
            return float(folded.index(text.strip().casefold()))
        digits = str(threshold).strip().removesuffix("%").strip()
        try:
            number = float(digits)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            checks.refuse("threshold", f"got {quote(threshold)}; expected a number such as 5, 0.25 or 25%")
        own = -scores if self.lower_is_riskier else scores
        least, most = float(own.min()), float(own.max())
        are_shares, found = least >= 0 and most <= 1, f"the scores run from {least:g} to {most:g}"
        if "%" in str(threshold):
            if are_shares:
                number = float(Decimal(digits) / 100)
            elif not 0 <= least <= number <= most <= 100:
                checks.refuse("threshold", f"got {quote(threshold)}, but {found}; write it as a score")
        if are_shares and number > 1 and (own % 1).any():
            advice = f"write {number:g}% or {number / 100:g}" if number <= 100 else "expected at most 1"
            checks.refuse("threshold", f"got {quote(threshold)}, but {found}; {advice}")
        return -number if self.lower_is_riskier else number

    def outward(self, score: float) -> Score | None:
        """The score as the user wrote it; ``None`` for the threshold that flags nobody."""
        if math.isinf(score):
            return None
        if self.levels:
            return self.levels[int(score)]
        return float(0 - score if self.lower_is_riskier else score)
