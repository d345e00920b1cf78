"""What each row does to one case's risk, and which tasks are probably under way."""

import numpy as np

from casebayes.errors import InputError
from casebayes.evidence import Evidence, Histories
from casebayes.evidence.deduplication import DuplicateStatus
from casebayes.evidence.interning import intern_columns
from casebayes.evidence.pooling import OBSERVATION
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, period_of
from casebayes.evidence.views import find_unseen
from casebayes.evidence.vocabulary import Form
from casebayes.inference.arithmetic import normalise
from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories
from casebayes.inference.forecast import risk_tables, risks_of
from casebayes.inference.smoothing import backward_messages
from casebayes.inference.views import OVERTAKING_HORIZON, is_overtaken, replay, rival_views, settle_overrides
from casebayes.kernels import Bools, Floats, Ints, Records, batches, offsets_of

_ROWS_PER_BATCH = 200_000
MAX_ROWS_RECOUNTED = 500_000_000


def listed_rows(history: Histories) -> Records:
    """The written rows of a single history, and then its plans."""
    circumstances = history.circumstances
    return np.concatenate(
        [history.rows[history.rows["position"] >= 0], circumstances.rows[circumstances.is_plan]]
    )


def risks_without(engine: Engine, history: Histories, horizon: float) -> Floats:
    """By ``listed_rows`` of a single history: the risk had it been withdrawn (NaN if that leaves no result).

    ``history`` has its overrides, even if they are overtaken, since a withdrawal may change that.
    """
    reports, listed = history.reports, listed_rows(history)
    unseen = np.empty(0, np.int64)
    if reports.has_override[history.views["case"][0]]:
        latest, _, unseen = find_unseen(reports.rows, reports.offsets, history.views)
    if not len(unseen):
        return _risks_without(engine, history, listed, horizon)

    rivals = [Histories(reports, view) for view in rival_views(history.views, latest)]
    judged = np.stack([_risks_without(engine, each, listed, OVERTAKING_HORIZON) for each in rivals])
    overridden, own = judged[:2]
    if horizon != OVERTAKING_HORIZON:
        overridden, own = (_risks_without(engine, each, listed, horizon) for each in rivals[:2])
    incidents = reports.rows["position"][unseen][reports.vocabulary.are_incidents(reports.rows[unseen])]
    has_incident = len(incidents) > np.isin(listed["position"], incidents)
    risks: Floats = np.where(is_overtaken(engine, judged, has_incident), own, overridden)
    overrides = listed["kind"] == Kind.OVERRIDE
    risks[overrides] = _replayed_without(engine, history, listed[overrides], horizon)
    return risks


def _replayed_without(engine: Engine, history: Histories, rows: Records, horizon: float) -> Floats:
    """Only the withdrawal of an override is settled anew, since it changes which rows are unseen."""
    views, risks = np.repeat(history.views, len(rows)), np.empty(len(rows))
    views["without_row"] = rows["position"]
    overrides = rows["kind"] == Kind.OVERRIDE
    if overrides.any():
        views[overrides] = settle_overrides(engine, history.reports, views[overrides])
    if len(views):
        risks[:] = replay(engine, history.reports, views, horizon, settle=False).risks
    return risks


def _risks_without(engine: Engine, history: Histories, listed: Records, horizon: float) -> Floats:
    """By row of ``listed``, with the history's overrides standing. A row that it lacks changes nothing.

    Most withdrawals change one period only. For those, the period is counted and weighed again between the
    forward pass up to it and the backward pass from it, so all of them together cost a few passes.
    That is done once for all the rows of a period that are alike.
    """
    if not history.has_rows[0]:
        return np.full(len(listed), np.nan)
    rows = history.rows
    reaches = _reaches_other_periods(history)
    is_replayed = np.isin(listed["position"], listed_rows(history)["position"])
    is_replayed &= ~np.isin(listed["position"], rows["position"][~reaches])
    replayed, every_local = listed[is_replayed], np.flatnonzero(~reaches & ~_is_spare(history))
    sort_of_row, firsts = _alike(history, every_local)
    local = every_local[firsts]
    row_periods = _periods(history)
    period = row_periods[local]
    neighbours = np.searchsorted(row_periods, period, "right") - np.searchsorted(row_periods, period)
    if len(replayed) * len(rows) + neighbours.sum() > MAX_ROWS_RECOUNTED:
        raise InputError(
            f"This case is too large to explain row by row: it has {len(rows):,} rows, of which "
            f"{len(replayed):,} need a replay and up to {neighbours.max(initial=0):,} share a period. "
            f"The limit is {MAX_ROWS_RECOUNTED:,} rows recounted. Give counts as one row a day."
        )

    evidence = history.evidence()
    every_step = np.arange(len(evidence.steps))
    masses = np.concatenate(
        [engine.log_prior[None], filter_histories(engine, evidence, keep=every_step).after]
    )
    outlooks = history.circumstances.outlooks
    risks = np.repeat(risks_of(engine, normalise(masses[-1:])[0], outlooks, horizon), len(listed))
    risks[is_replayed] = _replayed_without(engine, history, replayed, horizon)

    choices = np.moveaxis(risk_tables(engine.dynamics, outlooks.distinct, horizon)[0], -1, 0)
    mass_ahead, risks_ahead = (
        backward_messages(engine, evidence),
        [backward_messages(engine, evidence, each) for each in choices],
    )
    order = listed["position"].argsort()
    places = order[listed["position"].searchsorted(rows["position"][every_local], sorter=order)]
    step_periods = evidence.steps["period"]
    previous_period = np.concatenate([[LONG_AGO], step_periods])

    first_step, last_step = (
        np.searchsorted(step_periods, period),
        np.searchsorted(step_periods, period, "right") - 1,
    )
    by_sort = np.empty(len(local))
    for batch in batches(offsets_of(neighbours), _ROWS_PER_BATCH):
        first, last = first_step[batch], last_step[batch]
        stretches = history.stretches(previous_period[first], period[batch], local[batch])
        without = filter_histories(engine, stretches, start=masses[first]).final
        log_risk = np.max([normalise(without + ahead[last])[1] for ahead in risks_ahead], axis=0)
        log_mass = normalise(without + mass_ahead[last])[1]
        with np.errstate(invalid="ignore"):
            by_sort[batch] = np.minimum(np.exp(log_risk - log_mass), 1)
    risks[places] = by_sort[sort_of_row]
    return risks


def _alike(history: Histories, places: Ints) -> tuple[Ints, Ints]:
    """Sort these rows by what their withdrawal would leave: each one's sort, and the first of each sort."""
    rows, stand_in = history.rows[places], history.duplicates.stand_in[places]
    # An override splits a period, and a cap on events keeps the latest.
    step = _periods(history)[places], np.cumsum(history.rows["kind"] == Kind.OVERRIDE)[places]
    events = np.flatnonzero(history.reports.vocabulary.forms == Form.EVENT)
    return intern_columns(
        *step,
        np.where(np.isin(rows["target"], events), rows["day"], 0),
        history.duplicates.status[places],
        *(rows[name] for name in ("kind", "target", "value", "credibility", "coverage")),
        *(np.where(stand_in >= 0, history.rows[name][stand_in], -1) for name in ("credibility", "coverage")),
    )


def _is_spare(history: Histories) -> Bools:
    """By row: it repeats a standing fact, and another telling would take its place and count no more."""
    duplicates = history.duplicates
    return np.asarray((duplicates.status == DuplicateStatus.REPEATED) & (duplicates.stand_in >= 0))


def _periods(history: Histories) -> Ints:
    return period_of(history.rows["day"].astype(np.int64), history.reports.model.period_days)


def _reaches_other_periods(history: Histories) -> Bools:
    """By row: withdrawing it may change the counting elsewhere, the history's start, or the forecast."""
    rows = history.rows
    written = rows["position"] >= 0
    reaches = ~np.isin(rows["kind"], (Kind.REPORT, Kind.NO_EVIDENCE, Kind.OPTION))
    reaches |= history.duplicates.pivotal & ~_is_spare(history)
    if history.circumstances.rows.size and history.circumstances.in_doubt[0]:
        reaches |= history.reports.vocabulary.are_incidents(rows)
    periods = _periods(history)
    anchors = [written & (periods == periods[0])]
    if history.assumed_opening[0] != NEVER:
        anchors.append(
            written & (rows["recorded"] == history.assumed_opening[0]) & (rows["kind"] != Kind.CIRCUMSTANCE)
        )
    for anchor in anchors:
        if anchor.sum() == 1:
            reaches |= anchor
    return reaches


def task_probabilities(engine: Engine, evidence: Evidence) -> Floats:
    """By task: the chance that it is under way in a single history's last step."""
    vocabulary = engine.vocabulary
    channels = np.arange(vocabulary.first_task, vocabulary.first_judgement)
    if not len(channels):
        return np.empty(0)
    last = len(evidence.steps) - 1
    filtered = filter_histories(engine, evidence, keep=np.arange(max(last - 1, 0), last))
    start = filtered.after if last else engine.log_prior[None]

    certain_word = np.ones(len(channels), OBSERVATION)
    certain_word["channel"] = channels
    steps = np.full(len(channels), last)
    supposed = evidence.retake(steps, np.diff(evidence.observation_offsets)[steps], certain_word)
    joint = filter_histories(engine, supposed, start=np.repeat(start, len(channels), axis=0)).final
    return np.minimum(np.exp(normalise(joint)[1] - normalise(filtered.final)[1]), 1)
