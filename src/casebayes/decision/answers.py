"""What one more report, dated today, would do: how likely each value is, and the belief after it."""

from dataclasses import replace

import numpy as np

from casebayes.evidence import Histories, views_of
from casebayes.evidence.rows import NEVER, ROW, Kind, first_day_of, period_of
from casebayes.evidence.steps import OBSERVATION, Reset
from casebayes.evidence.vocabulary import Form
from casebayes.inference import Engine, filter_histories
from casebayes.inference.arithmetic import normalise
from casebayes.kernels import Floats

_ROWS_PER_BATCH = 60_000


class CurrentHistory:
    """A case's history, open at the point where a report dated today would be weighed."""

    def __init__(self, engine: Engine, history: Histories) -> None:
        self.engine, self.reports, self.day = engine, history.reports, int(history.views["as_of"][0])
        self.rows = history.rows[history.rows["position"] >= 0]
        self.rows["withdrawn"] = NEVER
        self.evidence = history.evidence()
        # Today's reports count before today's overrides.
        self.step, steps = len(self.evidence.steps) - 1, self.evidence.steps
        while (
            steps["reset"][self.step] == Reset.OVERRIDE
            and history.rows["day"][steps["row"][self.step]] == self.day
        ):
            self.step -= 1
        self.overridden = self.step < len(steps) - 1
        filtered = filter_histories(engine, self.evidence, keep=np.array([self.step]))
        self.before, self.log_mass = filtered.before, normalise(filtered.after)[1]
        first, end = self.evidence.observation_offsets[self.step : self.step + 2]
        self.observed = self.evidence.distinct[self.evidence.observed[first:end]]

    def uncovered(self, channel: int) -> float:
        """The share of the period that has begun and that no count of this channel yet covers."""
        length = self.engine.model.period_days
        begun = (self.day - first_day_of(period_of(self.day, length), length) + 1) / length
        return max(0.0, begun - float(self.observed["coverage"][self.observed["channel"] == channel].sum()))

    def has_standing_answer(self, channel: int) -> bool:
        rows, window = self.rows, self.engine.vocabulary.once_per_days[channel]
        own = (rows["kind"] == Kind.REPORT) & (rows["target"] == channel)
        return bool((self.day - rows["day"][own] < window).any())


class PosteriorPredictive:
    """The chance of each answer to one enquiry made today, and the belief after it.

    Values are 0 or 1, a level's place, a count or a measure.
    """

    def __init__(self, today: CurrentHistory, channel: int, credibility: float, coverage: float) -> None:
        self.today, self.channel, self.credibility = today, channel, credibility
        vocabulary = today.engine.vocabulary
        self.form = vocabulary.channels[channel].form
        self.coverage = min(coverage, today.uncovered(channel)) if self.form == Form.COUNT else coverage
        self._shares, self._share_rows = today.reports.shares, None
        if self.form == Form.CATEGORY:
            levels = len(today.engine.model.signals[vocabulary.channels[channel].name].levels)
            known = np.pad(self._shares, ((0, 0), (0, max(0, levels - self._shares.shape[1]))))
            certain = np.eye(levels, known.shape[1])
            self._shares = np.vstack([known, certain])
            # A level already on file must keep its number, or the counting rules would not see a repeat.
            self._share_rows = np.array([(self._shares == row).all(axis=1).argmax() for row in certain])

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """Each value's probability (a density, for a measure), and ``[values, regimes × cells]`` after it."""
        if self._share_rows is not None:
            values = self._share_rows[values.astype(np.int64)].astype(float)
        size = max(1, _ROWS_PER_BATCH // (len(self.today.rows) + len(self.today.evidence.steps)))
        parts = [values[start : start + size] for start in range(0, len(values), size)]
        chances = np.concatenate([self._chances(part) for part in parts])
        beliefs = np.concatenate([self._beliefs(part) for part in parts])
        return np.where(np.isnan(beliefs[:, 0]), 0, chances), np.nan_to_num(beliefs)

    def _chances(self, values: Floats) -> Floats:
        """The value is drawn afresh, but from the same tasks as the period's other reports."""
        today, extra = self.today, np.empty(len(values), OBSERVATION)
        extra["channel"], extra["value"] = self.channel, values
        extra["credibility"], extra["coverage"] = self.credibility, self.coverage
        steps, kept = np.full(len(values), today.step), np.full(len(values), len(today.observed))
        retaken = replace(today.evidence.retake(steps, kept, extra), shares=self._shares)
        retaken.steps["gap"], retaken.steps["reset"] = 0, Reset.NONE
        final = filter_histories(today.engine, retaken, np.repeat(today.before, len(values), axis=0)).final
        return np.exp(normalise(final)[1] - today.log_mass)

    def _beliefs(self, values: Floats) -> Floats:
        """Add the row to a copy of the case for each value, so that the counting rules themselves apply."""
        today, added = self.today, np.zeros(1, ROW)
        added["kind"], added["target"], added["withdrawn"] = Kind.REPORT, self.channel, NEVER
        added["credibility"], added["coverage"] = self.credibility, self.coverage
        added["day"] = added["recorded"] = today.day
        at = np.count_nonzero((today.rows["day"] < today.day) | (today.rows["kind"] != Kind.OVERRIDE))
        rows = np.tile(np.insert(today.rows, at, added), len(values))
        rows["value"][at :: len(today.rows) + 1] = values
        offsets = np.arange(len(values) + 1) * (len(today.rows) + 1)
        copies = replace(today.reports, rows=rows, offsets=offsets, shares=self._shares)
        evidence = Histories(copies, views_of(np.arange(len(values)), today.day)).evidence()
        return normalise(filter_histories(today.engine, evidence).final)[0].reshape(len(values), -1)
