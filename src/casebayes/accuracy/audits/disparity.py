"""Gaps between groups, and how far the score alone gives a group away."""

from collections.abc import Mapping
from dataclasses import dataclass

from casebayes.accuracy.figures import Interval
from casebayes.accuracy.intervals import difference
from casebayes.accuracy.performance import Performance
from casebayes.accuracy.roc import Roc, membership_auc

COMPARED = ("false_positive_rate", "false_negative_rate", "ppv", "flagged_rate", "auc", "calibration_gap")


@dataclass(frozen=True)
class Gap:
    """A figure less the reference's. It is ``clear`` where its 95% interval leaves out 0.

    A gap in AUC is never clear if either side is small.
    """

    gap: float | None
    interval: Interval | None
    clear: bool


@dataclass(frozen=True)
class WidestGap:
    """The highest group's figure less the lowest's; undefined if any group's figure is."""

    gap: float | None = None
    highest: str | None = None
    lowest: str | None = None


@dataclass(frozen=True, kw_only=True)
class GroupPerformance(Performance):
    """``proxy_auc`` is the chance that a member scores as riskier than a non-member. 0.5 reveals nothing."""

    proxy_auc: float | None
    proxy_auc_interval: Interval | None
    gaps: dict[str, Gap]


def gaps_between(one: Performance, reference: Performance) -> dict[str, Gap]:
    gaps = {}
    for measure in COMPARED:
        gap, interval = difference(one.estimate(measure), reference.estimate(measure))
        # With few people DeLong's interval is too narrow, and shrinks to nothing at an AUC of 1.
        trusted = measure != "auc" or not (one.small or reference.small)
        gaps[measure] = Gap(
            gap, interval, trusted and interval is not None and not interval[0] <= 0 <= interval[1]
        )
    return gaps


def compare_group(own: Performance, reference: Performance, members: Roc, everyone: Roc) -> GroupPerformance:
    proxy = membership_auc(members, everyone)
    gaps = {} if own is reference else gaps_between(own, reference)
    return GroupPerformance(**vars(own), proxy_auc=proxy.value, proxy_auc_interval=proxy.interval, gaps=gaps)


def widest_gaps(groups: Mapping[str, Performance]) -> dict[str, WidestGap]:
    widest = dict.fromkeys(COMPARED, WidestGap())
    for measure in COMPARED:
        values = {
            name: value for name, group in groups.items() if (value := getattr(group, measure)) is not None
        }
        if len(values) == len(groups) > 1:
            lowest, *_, highest = sorted(values, key=values.__getitem__)
            widest[measure] = WidestGap(values[highest] - values[lowest], highest, lowest)
    return widest
