"""History replayed as it was known: each open case's risk on each review date, and what followed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from casebayes.errors import InputError
from casebayes.evidence import Histories, Reports, views_of
from casebayes.evidence.follow_up import ROUTINE_OPTIONS, spells_of
from casebayes.evidence.rows import LONG_AGO, NEVER
from casebayes.inference import Engine, filter_histories, over_views, risks_of
from casebayes.inference.arithmetic import normalise
from casebayes.kernels import Bools, Floats, Records, batches, offsets_of, owners
from casebayes.parts import Parts
from casebayes.progress import Progress, silent
from casebayes.validation.record_counts import day_keys, incident_rows, recent_records

MAX_LOOKS = 5_000_000
MAX_ROWS_REPLAYED = 5_000_000_000
ROWS_AT_ONCE = 3_000_000

LOOK = np.dtype(
    [
        ("case", np.int64),
        ("day", np.int64),
        ("risk", np.float64),  # NaN if the rows then known were impossible
        ("records", np.float64),  # the count of recent records then known
        ("followed_until", np.int64),  # the end of the spell
        ("incident", np.int64),  # the day of the next one in the spell, or NEVER
    ]
)


@dataclass(frozen=True)
class Schedule:
    """Reviews fall every ``every`` days, one of them a whole horizon before ``end``."""

    end: int
    horizon: int
    every: int
    since: int = LONG_AGO
    routine: Collection[str] | None = ROUTINE_OPTIONS
    without_overrides: bool = False

    @property
    def count_days(self) -> int:
        """How far back the baseline counts records."""
        return 2 * self.horizon


class Replay(NamedTuple):
    looks: Records
    """By case, then day."""
    incidents: int
    """The days with an incident during follow-up."""
    incidents_outside: int
    """And before an opening, after a closing or under an intervention."""
    interventions: dict[str, int]


def replay_in_parts(
    parts: Parts[Reports], schedule: Schedule, progress: Progress
) -> tuple[Replay, list[str]]:
    """All the parts' looks, and the cases that they number."""
    alone = len(parts) == 1 and parts.cluster is None
    replays, cases = [], list[str]()
    for replay, own in parts.map(partial(_with_cases, schedule, progress if alone else silent)):
        looks = replay.looks.copy()
        looks["case"] += len(cases)
        replays.append(replay._replace(looks=looks))
        cases += own
        progress(len(replays) / len(parts), "Replaying history")
    each, incidents, outside, interventions = zip(*replays, strict=True)
    ended_by = sum(map(Counter, interventions), Counter[str]())
    return Replay(np.concatenate(each), sum(incidents), sum(outside), dict(sorted(ended_by.items()))), cases


def _with_cases(schedule: Schedule, progress: Progress, reports: Reports) -> tuple[Replay, list[str]]:
    replay = replay_history(reports, schedule, progress)
    return replay, reports.cases


def replay_history(
    reports: Reports,
    schedule: Schedule,
    progress: Progress = silent,
    rows_at_once: int = ROWS_AT_ONCE,
) -> Replay:
    """A case's looks depend on its own rows alone, so the cases may be replayed in any parts."""
    spells = spells_of(reports, schedule.end, schedule.routine)
    case = np.array([reports.number_of(name) for name in spells.reports.cases], np.int64)
    anchor, every, opened = schedule.end - schedule.horizon, schedule.every, spells.opened
    first = anchor - (anchor - np.maximum(opened, schedule.since)) // every * every
    counts = np.maximum(-((first - spells.ended) // every), 0)
    sizes = np.diff(reports.offsets)
    _refuse_if_too_large(int(counts.sum()), int(counts @ sizes[case]))

    offsets = offsets_of(counts)
    spell = owners(offsets)
    looks = np.zeros(len(spell), LOOK)
    looks["case"], looks["followed_until"] = case[spell], spells.ended[spell]
    looks["day"] = first[spell] + (np.arange(len(spell)) - offsets[spell]) * every

    looks["records"] = recent_records(reports, looks["case"], looks["day"], schedule.count_days)

    rows, own = spells.reports.rows, owners(spells.reports.offsets)
    happened = incident_rows(spells.reports) & (rows["day"] > np.maximum(opened, schedule.since)[own])
    incidents = np.unique(day_keys(own[happened], rows["day"][happened]))
    following = np.append(incidents, -1)[np.searchsorted(incidents, day_keys(spell, looks["day"]), "right")]
    looks["incident"] = np.where(following >> 32 == spell, (following & 0xFFFFFFFF) + LONG_AGO, NEVER)

    known_open = np.zeros(len(looks), bool)
    for part in batches(offsets_of(sizes[looks["case"]]), rows_at_once) if len(looks) else ():
        looks["risk"][part], known_open[part] = _risks(reports, looks[part], schedule)
        progress(part.stop / len(looks), "Replaying history")
    outside = _count_incidents(reports, schedule) - len(incidents)
    return Replay(looks[known_open], len(incidents), outside, spells.left_out.interventions)


def _count_incidents(reports: Reports, schedule: Schedule) -> int:
    rows, day = reports.rows, reports.rows["day"]
    real = incident_rows(reports) & (rows["withdrawn"] == NEVER)
    real &= (schedule.since < day) & (day <= schedule.end)
    return len(np.unique(day_keys(owners(reports.offsets)[real], day[real])))


def _risks(reports: Reports, looks: Records, schedule: Schedule) -> tuple[Floats, Bools]:
    """Each look's risk from what had been recorded by its day, and whether the case then seemed open."""

    def look(engine: Engine, histories: Histories) -> tuple[Floats, Bools]:
        beliefs, _ = normalise(filter_histories(engine, histories.evidence()).final)
        is_open = np.append(False, histories.is_open)[histories.offsets[1:]] & histories.has_rows
        return risks_of(engine, beliefs, histories.circumstances.outlooks, schedule.horizon), is_open

    views = views_of(looks["case"], looks["day"], looks["day"])
    views["without_overrides"] = schedule.without_overrides
    risks, is_open = np.empty(len(looks)), np.empty(len(looks), bool)
    for places, found in over_views(Engine.of(reports.model), reports, views, look):
        risks[places], is_open[places] = found
    return risks, is_open


def _refuse_if_too_large(looks: int, rows: int) -> None:
    for size, limit, unit in ((looks, MAX_LOOKS, "looks"), (rows, MAX_ROWS_REPLAYED, "rows to replay")):
        if size > limit:
            raise InputError(
                f"This backtest would have {size:,} {unit}; the limit is {limit:,}. "
                "Review less often, or start later."
            )
