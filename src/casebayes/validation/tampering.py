"""Simulated cases assessed with their reports intact, concealed, planted or lost.

Every scenario shares each case's luck, and a case depends only on its number, so runs may be split.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from casebayes.errors import InputError
from casebayes.evidence import Reports, read_reports, views_of
from casebayes.evidence.rows import Kind
from casebayes.inference import Engine, replay
from casebayes.kernels import Floats, Ints
from casebayes.model import Model
from casebayes.simulation import (
    Calendar,
    DrawnReports,
    Paths,
    Reporting,
    draw_futures,
    draw_paths,
    draw_reports,
    reports_frame,
)
from casebayes.simulation.draws import branch, uniform
from casebayes.validation.implications import extremes

DRAWN_FOR_EACH_ASSESSED = 16
TARGETED_SHARE = 0.1
_PILOT_CASES = 5_000
_SCREENING_CASES = 500

Trial = Literal["intact", "no_reports", "concealed", "planted", "lost", "unaware"]


class Scenario(NamedTuple):
    """One way of tampering. ``unaware`` keeps the reports, and assesses them as if nobody concealed."""

    kind: Trial
    level: float | None = None
    channel: str | None = None


class Assessed(NamedTuple):
    """The simulated cases that were assessed. ``weight`` is how many of those drawn each stands for."""

    weight: Floats
    true_risk: Floats
    regime: Ints
    risks: Floats
    """``[cases, scenarios]``; NaN where tampering left rows that the model rules out."""


@dataclass(frozen=True)
class Trials:
    """A stress test's design: the model, how cases are simulated, and the scenarios."""

    model: Model
    calendar: Calendar
    horizon: int
    seed: int
    reporting: Reporting
    scenarios: Sequence[Scenario]
    channels: Mapping[str, Sequence[str]]

    @cached_property
    def _pilot(self) -> Paths:
        return draw_paths(self.model, self.calendar, self.seed, np.arange(_PILOT_CASES))

    @cached_property
    def usual_past_risk(self) -> float:
        return float(self._past_risk(self._pilot).mean())

    def _past_risk(self, paths: Paths) -> Floats:
        engine = Engine.of(self.model)
        by_state = engine.risk_by_cell(self.horizon)[:, engine.cells.first]
        return np.asarray(by_state[paths.regime, paths.state].max(axis=0))

    @cached_property
    def usual_risk(self) -> float:
        if not (risk := float(draw_futures(self.model, self._pilot, self.horizon)[0].mean())):
            raise InputError(
                f"None of {_PILOT_CASES:,} simulated cases could have an incident after being followed, so "
                "there is nothing to detect. Check that the model has an incident, or follow for fewer days."
            )
        return risk

    def most_telling(self, signals: Sequence[str], count: int) -> list[str]:
        """The signals whose reports differ most, for their spread, between the safest and riskiest states."""
        paths = draw_paths(self.model, self.calendar, self.seed, np.arange(_SCREENING_CASES))
        totals = np.zeros((len(signals), 2, _SCREENING_CASES))
        by_signal = dict(zip(signals, totals, strict=True))
        for side, state in enumerate(extremes(self.model, self.horizon)):
            staying = replace(paths, state=np.full_like(paths.state, state))
            for drawn in draw_reports(self.model, staying, self.reporting):
                by_signal[drawn.signal][side] += np.bincount(drawn.case, drawn.value, _SCREENING_CASES)
        gaps = np.ptp(totals.mean(axis=2), axis=1) / np.sqrt(totals.var(axis=2).sum(axis=1) + 1e-12)
        return [signals[at] for at in np.sort(np.argsort(-gaps, kind="stable")[:count])]

    def assess(self, numbers: Ints) -> Assessed:
        """Of these cases, assess a sample that favours the few who matter most: those truly at risk."""
        model = self.model
        everyone = draw_paths(model, self.calendar, self.seed, numbers)
        true_risk = draw_futures(model, everyone, self.horizon)[0]
        # Those who passed through danger matter too, since their reports make the large false alarms.
        concern = (1 + true_risk / self.usual_risk + self._past_risk(everyone) / self.usual_past_risk) / 3
        chance = np.minimum(concern / DRAWN_FOR_EACH_ASSESSED, 1)
        kept = uniform(everyone.keys[0], "sampled") < chance
        risks = np.empty((0, len(self.scenarios)))
        if kept.any():
            risks = np.column_stack(
                list(self._risks(draw_paths(model, self.calendar, self.seed, numbers[kept])))
            )
        return Assessed(1 / chance[kept], true_risk[kept], everyone.regime[kept], risks)

    def _risks(self, paths: Paths) -> Iterator[Floats]:
        model, engine = self.model, Engine.of(self.model)
        safest, riskiest = extremes(model, self.horizon)
        honest = list(draw_reports(model, paths, self.reporting))
        intact = self._read(paths, honest)
        views = views_of(np.arange(len(paths.numbers)), self.calendar.last_day)
        for kind, level, channel in self.scenarios:
            reports, reader = intact, engine
            if kind == "concealed":
                reports = self._read(paths, self._concealed(paths, honest, safest, level or 0))
            elif kind == "planted":
                reports = self._read(paths, [*honest, *self._planted(paths, riskiest, level or 0)])
            elif kind == "unaware":
                reader = engine.varied(concealable=np.zeros_like(engine.parameters.concealable))
            elif kind != "intact":
                every = [name for name, signal in model.signals.items() if not signal.incident]
                reports = _without(intact, every if channel is None else self.channels[channel])
            yield replay(reader, reports, views, self.horizon).risks

    def _read(self, paths: Paths, drawn: list[DrawnReports]) -> Reports:
        sources = pl.Series("credibility", self.reporting.credibilities, pl.Float64)
        return read_reports(reports_frame(self.model, paths, drawn, sources), self.model)

    def _concealed(
        self, paths: Paths, honest: list[DrawnReports], safest: int, share: float
    ) -> list[DrawnReports]:
        """A share of everyone's reports say what they would of a person in the safest state."""
        harmless = replace(paths, state=np.full_like(paths.state, safest))

        def part(drawn: DrawnReports, hidden: bool) -> DrawnReports:
            luck = uniform(branch(paths.keys[0, drawn.case], drawn.day), f"{drawn.signal} hidden")
            return DrawnReports(drawn.signal, *(column[(luck < share) == hidden] for column in drawn[1:]))

        false = draw_reports(self.model, harmless, self.reporting)
        return [*(part(one, False) for one in honest), *(part(one, True) for one in false)]

    def _planted(self, paths: Paths, riskiest: int, share: float) -> Iterator[DrawnReports]:
        """Some people get further reports, graded like any others, as if they were in the riskiest state."""
        framed = replace(
            paths,
            state=np.full_like(paths.state, riskiest),
            keys=branch(paths.keys, np.zeros(1, np.int64)),
            followed=paths.followed & (uniform(paths.keys[0], "targeted") < TARGETED_SHARE),
        )
        rates = {name: rate * share for name, rate in self.reporting.rates.items()}
        return draw_reports(self.model, framed, replace(self.reporting, rates=rates))


def _without(reports: Reports, signals: Sequence[str]) -> Reports:
    rows, lost = reports.rows, [reports.vocabulary.topics[name].target for name in signals]
    kept = np.flatnonzero((rows["kind"] != Kind.REPORT) | ~np.isin(rows["target"], lost))
    return replace(reports, rows=rows.take(kept), offsets=np.searchsorted(kept, reports.offsets))
