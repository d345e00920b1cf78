"""Reasons to look behind a figure. Their limits are the model's ``[flags]``."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from casebayes.assessment.findings import Flag, FlagKind
from casebayes.assessment.red_flags import Alarms
from casebayes.evidence import Evidence, Histories
from casebayes.evidence.circumstances import members_of
from casebayes.evidence.deduplication import DuplicateStatus
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, date_of
from casebayes.evidence.tally import OnFile
from casebayes.evidence.views import find_unseen
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference import Engine, replay
from casebayes.inference.arithmetic import normalise
from casebayes.inference.surprise import tail_probabilities
from casebayes.kernels import Bools, Floats, Ints, Records, offsets_of, owners, take_ragged

KINDS = tuple(FlagKind)
FLAG = np.dtype([("case", np.int64), ("kind", np.int64), ("channel", np.int64), ("day", np.int64)])
"""Circumstances are numbered on from the last channel."""

WEAK_BELOW = 0.5
"""A report with less credibility is likelier than not to be noise."""
WEAK_FACTOR = 2.0


class Raised(NamedTuple):
    """Flags of one kind, with the view (a case as of a date) that each is raised on."""

    kind: FlagKind
    view: Ints
    day: Records | int = LONG_AGO
    channel: Records | int = -1


def about_alarms(histories: Histories, alarms: Alarms) -> Iterator[Raised]:
    """A report that comes in late is as urgent as a fresh one, so its days run from its recording."""
    rows, view = histories.rows[alarms.rows], histories.view_of_row[alarms.rows]
    as_of = histories.views["as_of"][view]
    since = np.where(rows["recorded"] <= as_of, np.maximum(rows["day"], rows["recorded"]), rows["day"])
    is_recent = as_of - since <= histories.reports.model.flags.recent_days
    for kind, found in ((FlagKind.RED_FLAG, alarms.is_red), (FlagKind.PROMPT, ~alarms.is_red)):
        shown = found & is_recent
        yield Raised(kind, view[shown], rows["day"][shown], alarms.subjects[shown])


def about_restraints(histories: Histories) -> Iterator[Raised]:
    circumstances, vocabulary = histories.circumstances, histories.reports.vocabulary
    if len(circumstances.rows):
        view, restraint = members_of(circumstances.in_doubt, len(vocabulary.circumstances)).nonzero()
        subject = len(vocabulary.channels) + restraint
        yield Raised(FlagKind.RESTRAINT_IN_DOUBT, view, circumstances.last_incident[view], subject)


def about_weak_reports(engine: Engine, histories: Histories, risk: Floats, horizon: int) -> Iterator[Raised]:
    """Where weak reports have more than doubled ``risk``, the risk at large, to above a new case's."""
    rows, blank = histories.rows, engine.risk(engine.prior, horizon)
    weak = (rows["kind"] == Kind.REPORT.value) & (rows["credibility"] < WEAK_BELOW)
    doubted = np.flatnonzero(
        (np.bincount(histories.view_of_row[weak], minlength=len(risk)) > 0) & (risk > blank)
    )
    if len(doubted):
        views = histories.views[doubted]
        views["least_credibility"] = WEAK_BELOW
        sound = replay(engine, histories.reports, views, horizon, settle=False)
        without = np.nan_to_num(np.fmax(sound.risks, sound.risks_at_large), nan=float(blank))
        yield Raised(FlagKind.WEAK_REPORTS, doubted[risk[doubted] > WEAK_FACTOR * without])


def about_the_file(histories: Histories, tally: OnFile, alarms: Alarms) -> Iterator[Raised]:
    limits = histories.reports.model.flags
    # A grave report weighs double, so that two credible ones are never called thin.
    grave = alarms.rows[alarms.is_red]
    grave = grave[
        (histories.rows["kind"][grave] == Kind.REPORT.value)
        & (histories.duplicates.status[grave] == DuplicateStatus.COUNTED)
    ]
    weight = tally.weight + np.bincount(
        histories.view_of_row[grave], histories.rows["credibility"][grave], len(histories)
    )
    yield Raised(FlagKind.THIN, np.flatnonzero(weight < limits.thin_below))
    stale = np.flatnonzero(
        (tally.last_observed > LONG_AGO)
        & (histories.views["as_of"] - tally.last_observed > limits.stale_days)
    )
    yield Raised(FlagKind.STALE, stale, tally.last_observed[stale])
    assumed = np.flatnonzero(histories.assumed_opening != NEVER)
    yield Raised(FlagKind.ASSUMED_OPENING, assumed, histories.assumed_opening[assumed])


def about_rows(histories: Histories, contradicted_overrides: Ints) -> Iterator[Raised]:
    rows, view = histories.rows, histories.view_of_row
    (incidents,) = histories.reports.vocabulary.are_incidents(rows).nonzero()
    if len(incidents):
        age = histories.views["as_of"][view[incidents]] - rows["day"][incidents]
        incidents = incidents[age <= histories.reports.model.flags.incident_days]
    for kind, found, on_a_signal in (
        (FlagKind.RECENT_INCIDENT, incidents, False),
        (FlagKind.CONTRADICTED_OVERRIDE, contradicted_overrides, False),
        (FlagKind.RETELLING, histories.duplicates.echoed.nonzero()[0], True),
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
        yield Raised(FlagKind.OVERTAKEN_OVERRIDE, overtaken, reports.rows["day"][latest])


def about_surprises(
    engine: Engine, histories: Histories, evidence: Evidence, steps: Ints, before: Floats, alarms: Alarms
) -> Iterator[Raised]:
    """``before`` holds the log masses ahead of the reports of each of the recent ``steps``.

    An alarm is left to its own flag, which says what to do and casts no doubt on it.
    """
    limits = engine.model.flags
    offsets, places = take_ragged(evidence.observation_offsets, steps)
    sources, observed = evidence.sources.take(places), evidence.observed[places]
    view, channel = histories.view_of_row[sources["row"]], evidence.distinct["channel"][observed]
    (judged,) = (
        (histories.rows["kind"][sources["row"]] == Kind.REPORT)
        & (channel < engine.vocabulary.first_judgement)
        & ~np.isin(sources["row"], alarms.rows)
        & (histories.views["as_of"][view] - sources["day"] <= limits.recent_days)
    ).nonzero()
    if len(judged):
        beliefs, _ = normalise(before)
        tails = tail_probabilities(engine, evidence, places[judged], owners(offsets)[judged], beliefs)
        found = judged[tails < limits.surprise_below]
        yield Raised(FlagKind.SURPRISE, view[found], sources["day"][found], channel[found])


def collect(histories: Histories, has_result: Bools, *found: Iterable[Raised]) -> Records:
    """The latest flag of each kind and channel, on the cases that have a result. Any case keeps red flags."""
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
    flags = flags[has_result[flags["case"]] | (flags["kind"] == KINDS.index(FlagKind.RED_FLAG))]
    flags["case"] = histories.views["case"][flags["case"]]
    flags = flags[np.lexsort([flags[field] for field in ("day", "channel", "kind", "case")])]
    subject = flags.view(np.int64).reshape(-1, 4)[:, :3]
    is_latest = np.ones(len(flags), bool)
    is_latest[:-1] = (subject[:-1] != subject[1:]).any(axis=1)
    return np.compress(is_latest, flags)


def label(vocabulary: Vocabulary, kind: int, channel: int, day: int) -> Flag:
    """A ``FLAG`` record in the model's own names."""
    signal = None if channel < 0 else [*vocabulary.channels, *vocabulary.circumstances][channel].name
    if KINDS[kind] == FlagKind.LAPSED_WATCH:
        signal = f"watch:{signal}"
    return Flag(KINDS[kind], None if day == LONG_AGO else date_of(day), signal)
