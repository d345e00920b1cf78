"""The observations of one step that are counted together: counts in layers, and capped events."""

import numpy as np

from casebayes.kernels import Bools, Ints, Records, inner

OBSERVATION = np.dtype(
    [
        ("channel", np.int32),
        ("detail", np.int32),
        ("value", np.float64),
        ("credibility", np.float64),
        ("coverage", np.float64),
    ]
)
"""One counted report, or the reports that are pooled into one. ``detail`` is 0 but in three cases.

- A count of mixed credibility has all its rows' value and coverage, and the highest credibility. ``detail``
  is the place of its first layer in ``Evidence.layers``.
- ``value`` events of a complete log in an exposed period: ``detail`` is 1 more than the place, in
  ``Evidence.sets``, of the circumstances of the move into the period.
- A period's *exposure* is an event observation of 0, with that same ``detail`` and with its days as
  ``coverage``. The one observation stands for every complete log.

A layer is an observation too. Its ``credibility`` is its weight, and ``detail`` the next layer's place or 0.
"""

SOURCE = np.dtype([("row", np.int32), ("day", np.int32)])
"""The row behind an observation (a watch's start, for a silence) and the last day that it speaks of."""


@inner
def observe(
    observations: Records, sources: Records, at: int, rows: Records, row: int, value: float, day: int
) -> None:
    """Write observation ``at``, with the row's channel, credibility and coverage."""
    observation = observations[at]
    observation.channel, observation.detail, observation.value = rows[row].target, 0, value
    observation.credibility, observation.coverage = rows[row].credibility, rows[row].coverage
    sources[at].row, sources[at].day = row, day


@inner
def pool(observations: Records, sources: Records, at: int, rows: Records, row: int) -> bool:
    """Add a row's count to observation ``at``. Says whether their credibilities differ."""
    pooled, count = observations[at], rows[row]
    differs = pooled.credibility != count.credibility
    if pooled.value == 0 and count.value > 0:
        sources[at].row = row
    pooled.credibility = max(pooled.credibility, count.credibility)
    pooled.value += count.value
    pooled.coverage += count.coverage
    sources[at].day = count.day
    return bool(differs)


@inner
def _comes_before(row: np.void, other: np.void) -> bool:
    if row["target"] != other["target"]:
        return bool(row["target"] < other["target"])
    if row["credibility"] != other["credibility"]:
        return bool(row["credibility"] > other["credibility"])
    return bool(row["day"] > other["day"])


@inner
def rank(members: Ints, rows: Records) -> None:
    """Sort some rows' places by channel, then most credible, then latest. A Shell sort needs no memory."""
    gap = len(members)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 3 else 1
        for at in range(gap, len(members)):
            moving, into = members[at], at
            while into >= gap and _comes_before(rows[moving], rows[members[into - gap]]):
                members[into] = members[into - gap]
                into -= gap
            members[into] = moving


@inner
def write_layers(members: Ints, rows: Records, begun: float, layers: Records, made: int) -> int:
    """Write from place ``made`` the layers of one channel's ranked counts. Gives the next free place."""
    value = coverage = 0.0
    for at, member in enumerate(members):
        row, is_last = rows[member], at + 1 == len(members)
        value, coverage = value + row.value, coverage + row.coverage
        below = 0.0 if is_last else rows[members[at + 1]].credibility
        if is_last or below < row.credibility:
            layer = layers[made]
            made += 1
            layer.channel, layer.detail, layer.value = row.target, 0 if is_last else made, value
            layer.credibility, layer.coverage = row.credibility - below, min(coverage, begun)
    return made


@inner
def write_events(
    members: Ints,
    rows: Records,
    most_per_period: Ints,
    is_complete: Bools,
    exposed_under: int,
    observations: Records,
    sources: Records,
    made: int,
) -> int:
    """Write from place ``made`` one channel's ranked events, up to its cap. Gives the next free place."""
    channel = rows[members[0]].target
    room = float(most_per_period[channel])
    for member in members:
        if room > 0:
            observe(
                observations, sources, made, rows, member, min(rows[member].value, room), rows[member].day
            )
            observations[made].coverage = 1.0
            observations[made].detail = exposed_under if is_complete[channel] else 0
            room -= observations[made].value
            made += 1
    return made
