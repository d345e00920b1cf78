"""How a score did among one set of people: everyone, a group or a period."""

from dataclasses import dataclass
from typing import Any

from casebayes.accuracy.calibration import Band, Banding
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.intervals import IntervalEstimate, Proportion
from casebayes.accuracy.roc import Roc

SMALL_BELOW = 30
"""A set is small if it has fewer than this many people with the outcome, or without it."""


@dataclass(frozen=True, kw_only=True)
class Performance:
    """Discrimination, error rates and calibration, with DeLong's and Wilson's 95% intervals.

    The figures from ``true_positives`` on need a threshold. ``brier``, ``predicted_rate`` and
    ``calibration_gap`` (observed less predicted) need scores that are probabilities.
    """

    people: float
    with_outcome: float
    without_outcome: float
    small: bool
    outcome_rate: float | None
    outcome_rate_interval: Interval | None
    auc: float | None
    auc_interval: Interval | None
    average_precision: float | None
    brier: float | None
    predicted_rate: float | None
    calibration_gap: float | None
    calibration_gap_interval: Interval | None
    calibration: tuple[Band, ...]
    true_positives: float | None = None
    false_positives: float | None = None
    false_negatives: float | None = None
    true_negatives: float | None = None
    flagged_rate: float | None = None
    flagged_rate_interval: Interval | None = None
    false_positive_rate: float | None = None
    false_positive_rate_interval: Interval | None = None
    false_negative_rate: float | None = None
    false_negative_rate_interval: Interval | None = None
    recall: float | None = None
    recall_interval: Interval | None = None
    ppv: float | None = None
    ppv_interval: Interval | None = None
    npv: float | None = None
    npv_interval: Interval | None = None

    def estimate(self, measure: str) -> IntervalEstimate:
        """A figure with its interval, by the figure's name."""
        return IntervalEstimate(getattr(self, measure), getattr(self, f"{measure}_interval"))


def measure(roc: Roc, banding: Banding, threshold: float | None) -> Performance:
    calibration = banding.calibrate(roc)
    proportions = {"outcome_rate": Proportion(roc.with_outcome, roc.people)}
    figures: dict[str, Any] = {}
    if threshold is not None:
        level = roc.levels([threshold])[0]
        hits, alarms = float(roc.hits[level]), float(roc.alarms[level])
        misses, cleared = roc.with_outcome - hits, roc.without_outcome - alarms
        figures = {
            "true_positives": hits,
            "false_positives": alarms,
            "false_negatives": misses,
            "true_negatives": cleared,
        }
        proportions |= {
            "flagged_rate": Proportion(hits + alarms, roc.people),
            "false_positive_rate": Proportion(alarms, roc.without_outcome),
            "false_negative_rate": Proportion(misses, roc.with_outcome),
            "recall": Proportion(hits, roc.with_outcome),
            "ppv": Proportion(hits, hits + alarms),
            "npv": Proportion(cleared, cleared + misses),
        }
    for name, proportion in proportions.items():
        figures |= {name: proportion.value, f"{name}_interval": proportion.interval()}
    return Performance(
        people=roc.people,
        with_outcome=roc.with_outcome,
        without_outcome=roc.without_outcome,
        small=min(roc.with_outcome, roc.without_outcome) < SMALL_BELOW,
        auc=roc.auc.value,
        auc_interval=roc.auc.interval,
        average_precision=roc.average_precision,
        brier=calibration.brier,
        predicted_rate=calibration.predicted,
        calibration_gap=calibration.gap,
        calibration_gap_interval=calibration.gap_interval,
        calibration=calibration.bands,
        **figures,
    )
