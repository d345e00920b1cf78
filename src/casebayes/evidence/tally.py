"""How much each history has on file, and how fresh it is. Judgements are opinions, and do not count."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence.deduplication import DuplicateStatus
from casebayes.evidence.histories import Evidence, Histories
from casebayes.evidence.rows import LONG_AGO, Kind
from casebayes.kernels import Bools, Floats, Ints, Records, kernel


class OnFile(NamedTuple):
    """How much evidence there is, and how recent. Every array is by history."""

    weight: Floats
    """The summed credibility of its observations."""
    counted_reports: Ints
    last_evidence: Ints
    """The day of the latest counted report or incident, or ``LONG_AGO``."""
    last_observed: Ints
    """The same, but a watch's silence counts too."""
    closed: Bools


def on_file(histories: Histories, evidence: Evidence) -> OnFile:
    size, first_judgement = len(histories), histories.reports.vocabulary.first_judgement
    never = np.full(size, LONG_AGO)
    found = OnFile(np.zeros(size), np.zeros(size, np.int64), never, never.copy(), np.zeros(size, bool))
    _tally(
        histories.rows,
        histories.view_of_row,
        histories.duplicates.status,
        histories.is_open,
        evidence.observed,
        evidence.distinct,
        evidence.sources,
        first_judgement,
        found,
    )
    return found


@kernel
def _tally(
    rows: Records,
    view_of_row: Ints,
    status: Records,
    is_open: Bools,
    observed: Ints,
    distinct: Records,
    sources: Records,
    first_judgement: int,
    found: OnFile,
) -> None:
    for at, row in enumerate(rows):
        view = view_of_row[at]
        found.closed[view] = not is_open[at] and (found.closed[view] or row.kind == Kind.CLOSED)
        if row.kind == Kind.INCIDENT:
            found.last_evidence[view] = found.last_observed[view] = row.day
        elif (
            row.kind == Kind.REPORT and status[at] == DuplicateStatus.COUNTED and row.target < first_judgement
        ):
            found.counted_reports[view] += 1
            if row.credibility > 0:
                found.last_evidence[view] = row.day
    for at, source in enumerate(sources):
        observation, view = distinct[observed[at]], view_of_row[source.row]
        if observation.credibility > 0 and observation.channel < first_judgement:
            found.weight[view] += observation.credibility
            found.last_observed[view] = max(found.last_observed[view], source.day)
