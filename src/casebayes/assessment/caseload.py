"""Cases that were read and assessed together, with their figures put into names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from casebayes.assessment import flags
from casebayes.assessment.figures import CaseloadFigures, Checkpoint, figures_of, work_out
from casebayes.assessment.findings import CaseResult, Change, ChangeCause
from casebayes.errors import InputError, quote
from casebayes.evidence import Histories, Reports, views_of
from casebayes.evidence.adjustments import group_by_adjustments
from casebayes.evidence.circumstances import Outlook, names_in
from casebayes.evidence.reading import reread
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, date_of, day_of, period_of
from casebayes.inference import Engine, engine_for, replay, settle_overrides
from casebayes.kernels import Floats, Ints, Records
from casebayes.model import Model

_MUCH_THE_SAME = 0.05
_SCALARS = (
    "case",
    "risk",
    "risk_without_override",
    "log_likelihood",
    "closed",
    "counted_reports",
    "last_evidence",
    "risk_at_large",
    "circumstances",
    "restraints_in_doubt",
    "release",
    "override_overtaken",
)


@dataclass(frozen=True)
class AssessmentTerms:
    """The model, dates and horizon under which every case is assessed."""

    engine: Engine
    as_of: date
    known_at: date | None
    horizon: int

    @property
    def model(self) -> Model:
        return self.engine.model

    @property
    def no_evidence_risk(self) -> float:
        return float(self.engine.risk(self.engine.prior, self.horizon))

    def views(self, cases: Ints) -> Records:
        return views_of(cases, day_of(self.as_of), day_of(self.known_at) if self.known_at else None)

    def history(self, reports: Reports, case: int) -> Histories:
        """One case's rows, without its overrides if they are overtaken."""
        return Histories(reports, settle_overrides(self.engine, reports, self.views(np.array([case]))))

    def risks(self, reports: Reports, views: Records) -> Floats:
        return replay(self.engine, reports, views, self.horizon).risks


@dataclass(frozen=True)
class Caseload:
    question: AssessmentTerms
    reports: Reports
    figures: CaseloadFigures

    @staticmethod
    def assess(question: AssessmentTerms, reports: Reports) -> "Caseload":
        views = question.views(np.arange(len(reports.cases)))
        return Caseload(question, reports, work_out(question.engine, reports, views, question.horizon))

    @cached_property
    def places(self) -> dict[str, int]:
        """Each case that has rows to assess, and its place in the figures."""
        return {
            self.reports.cases[case]: place for place, case in enumerate(self.figures.cases["case"].tolist())
        }

    def engines(self) -> list[Engine]:
        """Each case's engine: the model's own, unless the case has adjustments."""
        engines = np.empty(len(self.places), object)
        for adjustments, places in group_by_adjustments(
            self.reports, self.question.views(self.figures.cases["case"])
        ).items():
            engines[places] = self.question.engine.adjusted(adjustments)
        return list(engines)

    def outlooks(self) -> list[Outlook]:
        """The circumstances ahead of each case."""
        cases = self.figures.cases["case"]
        outlooks = [Outlook()] * len(cases)
        (places,) = np.diff(self.reports.circumstance_rows[1])[cases].nonzero()
        if len(places):
            distinct, of_view = Histories(
                self.reports, self.question.views(cases[places])
            ).circumstances.outlooks
            for place, own in zip(places.tolist(), of_view.tolist(), strict=True):
                outlooks[place] = distinct[own]
        return outlooks

    def history_of(self, case: str) -> Histories:
        history = self.question.history(self.reports, self.reports.number_of(case))
        if not history.has_rows[0]:
            raise InputError(
                f"Case {quote(case)} has no rows as of {self.question.as_of}: all are later, or withdrawn."
            )
        return history

    def with_row(self, row: pl.DataFrame) -> "Caseload":
        """Just the case of this checked row, with the row added. Filtering resumes where that is exact."""
        question, case = self.question, row["case"][0]
        earlier = [self.reports.frame_of(case)] if case in self.reports else []
        reports = reread(pl.concat([*earlier, row]), self.reports.model)
        history = question.history(reports, 0)
        resume = self._checkpoint(case, history, len(reports.rows) - 1)
        return Caseload(
            question,
            reports,
            figures_of(engine_for(question.engine, history), history, question.horizon, resume),
        )

    def _checkpoint(self, case: str, history: Histories, position: int) -> Checkpoint | None:
        """The case's checkpoint, if the row added at ``position`` changes nothing before it."""
        if case not in self.places:
            return None
        figure = self.figures.cases[self.places[case]]
        added = history.rows["position"] == position
        rows, opening = history.rows[added], history.assumed_opening[0]
        reaches_back = (
            (period_of(rows["day"], self.reports.model.period_days) <= figure["checkpoint_period"])
            | history.duplicates.pivotal[added]
            | np.isin(rows["kind"], (Kind.OPENED, Kind.ADJUSTMENT))
            | ((opening != NEVER) & (rows["recorded"] == opening))
        )
        overtaken = figure["override_overtaken"] or history.views["overtaken"][0]
        if figure["checkpoint_period"] == LONG_AGO or overtaken or reaches_back.any():
            return None
        return Checkpoint(int(figure["checkpoint_period"]), figure["checkpoint"])

    def results(self, places: slice) -> list[CaseResult]:
        model, figures = self.reports.model, self.figures.cases[places]
        states, regimes = (marginal.tolist() for marginal in self._marginals(figures))
        raised = self.figures.flags
        firsts, ends = (
            raised["case"].searchsorted(figures["case"], side).tolist() for side in ("left", "right")
        )
        first = min(firsts, default=0)
        shown = [flag[1:] for flag in raised[first : max(ends, default=0)].tolist()]
        named = {flag: flags.label(self.reports.vocabulary, *flag) for flag in set(shown)}
        labels = [named[flag] for flag in shown]
        scalars = zip(*(figures[name].tolist() for name in _SCALARS), strict=True)
        return [
            CaseResult(
                self.reports.cases[case],
                error=self._error(int(figures["impossible_row"][at])),
                flags=tuple(labels[firsts[at] - first : ends[at] - first]),
            )
            if math.isnan(risk)
            else CaseResult(
                case=self.reports.cases[case],
                risk=risk,
                risk_without_override=None if math.isnan(own_risk) else own_risk,
                states=dict(zip(model.states, states[at], strict=True)),
                regimes=dict(zip(model.regimes, regimes[at], strict=True)),
                log_likelihood=log_likelihood,
                flags=tuple(labels[firsts[at] - first : ends[at] - first]),
                closed=closed,
                counted_reports=counted,
                last_evidence=None if latest == LONG_AGO else date_of(latest),
                risk_at_large=None if math.isnan(at_large) else at_large,
                circumstances=names_in(model, in_force) if in_force else (),
                restraints_in_doubt=names_in(model, in_doubt) if in_doubt else (),
                release_date=None if release == NEVER else date_of(release),
                override_overtaken=overtaken,
            )
            for at, (
                case,
                risk,
                own_risk,
                log_likelihood,
                closed,
                counted,
                latest,
                at_large,
                in_force,
                in_doubt,
                release,
                overtaken,
            ) in enumerate(scalars)
        ]

    def to_polars(self) -> pl.DataFrame:
        model, figures, raised = self.reports.model, self.figures.cases, self.figures.flags
        states, regimes = self._marginals(figures)
        numbers = {
            "risk": figures["risk"],
            "risk_without_override": figures["risk_without_override"],
            **{f"state:{name}": states[:, at] for at, name in enumerate(model.states)},
            **{f"regime:{name}": regimes[:, at] for at, name in enumerate(model.regimes)},
            "log_likelihood": np.where(np.isnan(figures["risk"]), np.nan, figures["log_likelihood"]),
        }
        kinds = np.zeros(len(figures), np.int64)
        np.bitwise_or.at(kinds, np.searchsorted(figures["case"], raised["case"]), 1 << raised["kind"])
        names = {
            bits: " ".join(kind for at, kind in enumerate(flags.KINDS) if bits >> at & 1)
            for bits in set(kinds.tolist())
        }
        last_evidence = np.where(figures["last_evidence"] == LONG_AGO, np.nan, figures["last_evidence"])
        return pl.DataFrame(
            [
                pl.Series("case", list(self.places), pl.String),
                *(pl.Series(name, column, nan_to_null=True) for name, column in numbers.items()),
                pl.Series("flags", [names[bits] for bits in kinds.tolist()], pl.String),
                pl.Series("closed", figures["closed"]),
                pl.Series("counted_reports", figures["counted_reports"]),
                pl.Series("last_evidence", last_evidence, nan_to_null=True).cast(pl.Int32).cast(pl.Date),
                pl.Series(
                    "error", [self._error(row) for row in figures["impossible_row"].tolist()], pl.String
                ),
                *self._circumstance_columns(),
            ]
        )

    def _circumstance_columns(self) -> list[pl.Series]:
        """The results' columns on circumstances in force; none if the model has no circumstances."""
        model, figures = self.reports.model, self.figures.cases
        if not model.circumstances:
            return []
        sets = figures["circumstances"].tolist()
        names = {each: " ".join(names_in(model, each)) for each in set(sets)}
        release = np.where(figures["release"] == NEVER, np.nan, figures["release"])
        return [
            pl.Series("risk_at_large", figures["risk_at_large"], nan_to_null=True),
            pl.Series("circumstances", [names[each] for each in sets], pl.String),
            pl.Series("release_date", release, nan_to_null=True).cast(pl.Int32).cast(pl.Date),
        ]

    def risk_history(self, dates: Sequence[date]) -> pl.DataFrame:
        views = np.repeat(self.question.views(self.figures.cases["case"]), len(dates))
        views["as_of"] = views["until"] = np.tile([day_of(when) for when in dates], len(self.places))
        return pl.DataFrame(
            {
                "case": pl.Series(self.reports.cases, dtype=pl.String).gather(views["case"]),
                "date": pl.Series(views["as_of"]).cast(pl.Int32).cast(pl.Date),
                "risk": pl.Series(self.question.risks(self.reports, views), nan_to_null=True),
            }
        )

    def changes(self, since: date, places: slice) -> dict[str, Change]:
        """For each case that had a figure then: that figure, as it was known, and what has moved it."""
        question, figures = self.question, self.figures.cases[places]
        if since > question.as_of:
            raise InputError(f"The date to compare with, {since}, is after the as-of date, {question.as_of}.")
        then, carried = self._then_and_carried(since, figures["case"])
        risks = question.risks(self.reports, np.concatenate([then, carried])).reshape(2, -1)
        return {
            self.reports.cases[case]: Change(since, was, waited - was, now - waited)
            for case, was, waited, now in zip(
                figures["case"].tolist(), *risks.tolist(), figures["risk"].tolist(), strict=True
            )
            if not np.isnan(was + waited + now)
        }

    def cause_of_change(self, since: date, place: int) -> ChangeCause:
        """For a case that had a figure then: whether news of the time that they are held has moved it."""
        question, now = self.question, self.figures.cases[place]
        if np.isnan(now["risk_at_large"]):
            return ChangeCause.REPORTS
        _, carried = self._then_and_carried(since, self.figures.cases["case"][place : place + 1])
        _, (risk,), (at_large,) = replay(question.engine, self.reports, carried, question.horizon)
        was_held = not np.isnan(at_large)
        if was_held and Histories(self.reports, carried).circumstances.release[0] == now["release"]:
            return ChangeCause.REPORTS
        is_level = math.isclose(at_large if was_held else risk, now["risk_at_large"], rel_tol=_MUCH_THE_SAME)
        return ChangeCause.TIME_HELD if is_level else ChangeCause.BOTH

    def _then_and_carried(self, since: date, cases: Ints) -> tuple[Records, Records]:
        """Views of what was known on a day: as of that day, and carried on to today with no news."""
        then = views_of(cases, day_of(since), day_of(min(since, self.question.known_at or since)))
        carried = then.copy()
        carried["until"] = day_of(self.question.as_of)
        return then, carried

    def _marginals(self, figures: Records) -> tuple[Floats, Floats]:
        belief = figures["belief"]
        return np.minimum(self.question.engine.cells.gather(belief.sum(axis=1)), 1), np.minimum(
            belief.sum(axis=2), 1
        )

    def _error(self, position: int) -> str | None:
        if position < 0:
            return None
        row = self.reports.frame.row(position, named=True)
        what = f"{row['signal']} = {row['value']}, {row['date']}"
        subject = "the silence under this watch" if row["signal"].startswith("watch:") else "this"
        return (
            f"row {row['line']} ({what}): the model gives {subject} no chance at all after the earlier rows. "
            "Check the row, lower its credibility, or allow for it in the model."
        )
