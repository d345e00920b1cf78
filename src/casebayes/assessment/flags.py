"""Reasons to look behind a figure. Their limits are the model's ``[flags]``."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from casebayes.assessment.findings import Flag, FlagKind
from casebayes.evidence import Evidence, Histories
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, date_of, of_kind
from casebayes.evidence.views import find_unseen
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference import Engine
from casebayes.inference.arithmetic import normalise
from casebayes.inference.surprise import tail_probabilities
from casebayes.kernels import Bools, Floats, Ints, Records, offsets_of, owners, take_ragged

KINDS = tuple(FlagKind)
FLAG = np.dtype([("case", np.int64), ("kind", np.int64), ("channel", np.int64), ("day", np.int64)])


class Raised(NamedTuple):
    """Flags of one kind, on these views."""

    kind: FlagKind
    view: Ints
    day: Records | int = LONG_AGO
    channel: Records | int = -1


def about_the_file(histories: Histories, weight: Floats, last_evidence: Ints) -> Iterator[Raised]:
    limits = histories.reports.model.flags
    yield Raised(FlagKind.THIN, np.flatnonzero(weight < limits.thin_below))
    stale = np.flatnonzero(
        (last_evidence > LONG_AGO) & (histories.views["as_of"] - last_evidence > limits.stale_days)
    )
    yield Raised(FlagKind.STALE, stale, last_evidence[stale])
    assumed = np.flatnonzero(histories.assumed_opening != NEVER)
    yield Raised(FlagKind.ASSUMED_OPENING, assumed, histories.assumed_opening[assumed])


def about_rows(histories: Histories, contradicted_overrides: Ints) -> Iterator[Raised]:
    rows, view = histories.rows, histories.view_of_row
    incidents = of_kind(rows, Kind.INCIDENT)
    if len(incidents):
        age = histories.views["as_of"][view[incidents]] - rows["day"][incidents]
        incidents = incidents[age <= histories.reports.model.flags.incident_days]
    for kind, found, on_a_signal in (
        (FlagKind.RECENT_INCIDENT, incidents, False),
        (FlagKind.CONTRADICTED_OVERRIDE, contradicted_overrides, False),
        (FlagKind.RETELLING, histories.fates.echoed.nonzero()[0], True),
        (FlagKind.WILLING_BUT_IMMUNE, rows["flagged"].nonzero()[0], True),
    ):
        if len(found):
            yield Raised(kind, view[found], rows["day"][found], rows["target"][found] if on_a_signal else -1)
    if len(histories.watches):
        lapsed = histories.watches[histories.watches["lapsed"] != NEVER]
        yield Raised(
            FlagKind.LAPSED_WATCH, view[lapsed["row"]], lapsed["lapsed"], rows["target"][lapsed["row"]]
        )


def about_overtaken_overrides(histories: Histories) -> Iterator[Raised]:
    """The histories leave such overrides out, so their dates come from the reports."""
    (overtaken,) = histories.views["overtaken"].nonzero()
    if len(overtaken):
        reports, views = histories.reports, histories.views[overtaken]
        views["overtaken"] = False
        latest = find_unseen(reports.rows, reports.offsets, views)[0]
        yield Raised(FlagKind.CONTRADICTED_OVERRIDE, overtaken, reports.rows["day"][latest])


def about_surprises(
    engine: Engine, histories: Histories, evidence: Evidence, steps: Ints, before: Floats
) -> Iterator[Raised]:
    """``before`` holds the log masses ahead of the reports of each of the recent ``steps``."""
    limits = engine.model.flags
    offsets, places = take_ragged(evidence.observation_offsets, steps)
    sources, observed = evidence.sources.take(places), evidence.observed[places]
    view, channel = histories.view_of_row[sources["row"]], evidence.distinct["channel"][observed]
    (judged,) = (
        (histories.rows["kind"][sources["row"]] == Kind.REPORT)
        & (channel < engine.vocabulary.first_judgement)
        & (histories.views["as_of"][view] - sources["day"] <= limits.recent_days)
    ).nonzero()
    if len(judged):
        beliefs, _ = normalise(before)
        tails = tail_probabilities(engine, evidence, places[judged], owners(offsets)[judged], beliefs)
        found = judged[tails < limits.surprise_below]
        yield Raised(FlagKind.SURPRISE, view[found], sources["day"][found], channel[found])


def collect(histories: Histories, has_result: Bools, *found: Iterable[Raised]) -> Records:
    """The latest flag of each kind and channel, on the cases that have a result."""
    raised = [some for some in chain(*found) if len(some.view)]
    if not raised:
        return np.empty(0, FLAG)
    offsets = offsets_of(np.array([len(some.view) for some in raised], np.int64))
    flags = np.empty(offsets[-1], FLAG)
    for some, start, end in zip(raised, offsets, offsets[1:], strict=False):
        own = flags[start:end]
        own["case"], own["kind"], own["channel"], own["day"] = (
            some.view,
            KINDS.index(some.kind),
            some.channel,
            some.day,
        )
    flags = flags[has_result[flags["case"]]]
    flags["case"] = histories.views["case"][flags["case"]]
    flags = flags[np.lexsort([flags[field] for field in ("day", "channel", "kind", "case")])]
    subject = flags.view(np.int64).reshape(-1, 4)[:, :3]
    is_latest = np.ones(len(flags), bool)
    is_latest[:-1] = (subject[:-1] != subject[1:]).any(axis=1)
    return np.compress(is_latest, flags)


def label(vocabulary: Vocabulary, kind: int, channel: int, day: int) -> Flag:
    """A ``FLAG`` record in the model's own names."""
    signal = None if channel < 0 else vocabulary.channels[channel].name
    if KINDS[kind] == FlagKind.LAPSED_WATCH:
        signal = f"watch:{signal}"
    return Flag(KINDS[kind], None if day == LONG_AGO else date_of(day), signal)
