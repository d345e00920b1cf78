"""Every case's figures and flags, as arrays."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from casebayes.assessment import flags, overrides
from casebayes.assessment.red_flags import alarms_in
from casebayes.evidence import Evidence, Histories, Reports
from casebayes.evidence.rows import LONG_AGO, NEVER, period_of
from casebayes.evidence.tally import on_file
from casebayes.inference import Engine, filter_histories, over_views, risks_at_large, risks_of
from casebayes.inference.arithmetic import normalise
from casebayes.inference.impossible import first_impossible_row
from casebayes.kernels import Floats, Ints, Records, owners


class Checkpoint(NamedTuple):
    """A case's log masses at the end of a period, from which filtering can go on."""

    period: int
    masses: Floats


@dataclass(frozen=True)
class CaseloadFigures:
    cases: Records
    """A record for each view that has rows; see ``figure_dtype``. Undefined figures are NaN."""
    flags: Records
    """By case, then kind."""


@lru_cache(maxsize=32)
def figure_dtype(regimes: int, cells: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("case", np.int64),
            ("risk", np.float64),
            ("risk_at_large", np.float64),
            ("risk_without_override", np.float64),
            ("log_likelihood", np.float64),
            ("belief", np.float64, (regimes, cells)),
            ("counted_reports", np.int64),
            ("last_evidence", np.int64),  # a day, or LONG_AGO
            ("impossible_row", np.int64),  # a position, or -1
            ("checkpoint_period", np.int64),  # LONG_AGO where there is none
            ("checkpoint", np.float64, (regimes, cells)),
            ("circumstances", np.int64),  # the set in force, as a bit mask
            ("restraints_in_doubt", np.int64),  # likewise
            ("release", np.int64),  # a day, or NEVER
            ("closed", np.bool_),
            ("override_overtaken", np.bool_),
        ],
        align=True,
    )


def work_out(engine: Engine, reports: Reports, views: Records, horizon: int) -> CaseloadFigures:
    """The figures of one view of each case, on all cores."""
    parts = [part for _, part in over_views(engine, reports, views, partial(figures_of, horizon=horizon))]
    if len(parts) == 1:
        return parts[0]
    cases, raised = (
        np.concatenate([part.cases for part in parts]),
        np.concatenate([part.flags for part in parts]),
    )
    return CaseloadFigures(
        cases.take(cases["case"].argsort(kind="stable")), raised.take(raised["case"].argsort(kind="stable"))
    )


def figures_of(
    engine: Engine, histories: Histories, horizon: int, resume: Checkpoint | None = None
) -> CaseloadFigures:
    """``resume`` is for a single history that has not changed up to that checkpoint."""
    evidence = histories.evidence()
    figures = np.zeros(len(histories), figure_dtype(*engine.prior.shape))
    figures["case"] = histories.views["case"]
    recent, before_recent = _filter(engine, histories, evidence, resume, figures)
    _forecast(engine, histories, horizon, figures)

    possible = figures["log_likelihood"] > -np.inf
    figures["impossible_row"] = -1
    for view in np.flatnonzero(histories.has_rows & ~possible).tolist():
        figures["impossible_row"][view] = evidence.rows["position"][
            first_impossible_row(engine, evidence, view)
        ]

    tally, alarms = on_file(histories, evidence), alarms_in(histories)
    for name in ("counted_reports", "last_evidence", "closed"):
        figures[name] = getattr(tally, name)
    figures["risk_without_override"], contradicted = overrides.review(
        engine, histories, figures["risk"], horizon
    )
    raised = flags.collect(
        histories,
        possible,
        flags.about_alarms(histories, alarms),
        flags.about_restraints(histories),
        flags.about_the_file(histories, tally, alarms),
        flags.about_weak_reports(
            engine, histories, np.fmax(figures["risk"], figures["risk_at_large"]), horizon
        ),
        flags.about_rows(histories, contradicted),
        flags.about_overtaken_overrides(histories),
        flags.about_surprises(engine, histories, evidence, recent, before_recent, alarms),
    )
    return CaseloadFigures(figures[histories.has_rows], raised)


def _forecast(engine: Engine, histories: Histories, horizon: int, figures: Records) -> None:
    """Fill in the risks, and the facts about circumstances and overrides that they rest on."""
    circumstances = histories.circumstances
    figures["risk"] = risks_of(engine, figures["belief"], circumstances.outlooks, horizon)
    figures["risk_at_large"], figures["release"] = np.nan, NEVER
    figures["override_overtaken"] = histories.views["overtaken"]
    if len(circumstances.rows):
        figures["risk_at_large"] = risks_at_large(engine, figures["belief"], circumstances.outlooks, horizon)
        figures["circumstances"], figures["release"] = circumstances.in_force, circumstances.release
        figures["restraints_in_doubt"] = circumstances.in_doubt


def _filter(
    engine: Engine, histories: Histories, evidence: Evidence, resume: Checkpoint | None, figures: Records
) -> tuple[Ints, Floats]:
    """Fill in beliefs and checkpoints; return the recent steps, and the log masses before their reports."""
    model = engine.model
    view_of_step, period = owners(evidence.step_offsets), evidence.steps["period"]
    is_recent = (
        period
        >= period_of(histories.views["as_of"] - model.flags.recent_days, model.period_days)[view_of_step]
    )
    # Checkpoints lie just before the recent steps, which are where new reports mostly fall.
    is_checkpoint = np.zeros_like(is_recent)
    is_checkpoint[:-1] = ~is_recent[:-1] & is_recent[1:]
    figures["checkpoint_period"] = LONG_AGO

    skipped, start = 0, None
    if resume is not None and resume.period in period:
        skipped, start = int(np.searchsorted(period, resume.period, "right")), resume.masses[None]
        evidence, is_checkpoint[:skipped] = evidence.part(np.array([skipped, len(period)])), False
        figures["checkpoint_period"], figures["checkpoint"] = resume
    kept = np.flatnonzero(is_recent | is_checkpoint)
    filtered = filter_histories(engine, evidence, start, kept - skipped)
    figures["belief"], figures["log_likelihood"] = normalise(filtered.final)

    saved = is_checkpoint[kept]
    figures["checkpoint_period"][view_of_step[kept[saved]]] = period[kept[saved]]
    figures["checkpoint"][view_of_step[kept[saved]]] = filtered.after[saved]
    return kept[~saved], filtered.before[~saved]
