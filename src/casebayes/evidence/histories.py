"""Views of cases with the counting rules applied, and the ragged arrays that inference takes."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from casebayes.evidence.circumstances import Circumstances
from casebayes.evidence.deduplication import count_once
from casebayes.evidence.interning import intern
from casebayes.evidence.model_cache import derived
from casebayes.evidence.pooling import OBSERVATION, SOURCE
from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import LONG_AGO, NEVER, period_of
from casebayes.evidence.steps import STEP, WAYS, WINDOW, CountingRules, StepArrays, assemble, measure
from casebayes.evidence.views import select
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.evidence.watches import find_watches, mark_open
from casebayes.kernels import Floats, Ints, Records, offsets_of, owners
from casebayes.model import Model


@dataclass(frozen=True)
class Evidence:
    """Ragged histories of steps, each step with its observations. No parameter of the model is in it."""

    steps: Records
    step_offsets: Ints
    """By history, and one more."""
    observation_offsets: Ints
    """By step, and one more."""
    observed: Ints
    """By observation: its place in ``distinct``, so that each likelihood is worked out once."""
    distinct: Records
    sources: Records
    """By observation."""
    rows: Records
    """The rows that steps and sources point to."""
    shares: Floats
    """What the values of categories and overrides point to."""
    layers: Records
    """What counts of mixed credibility point to."""
    sets: Ints
    """The sets of circumstances that steps and events point to, as bit masks. The first is empty."""

    def __len__(self) -> int:
        return len(self.step_offsets) - 1

    @cached_property
    def worked_out(self) -> dict[Hashable, Any]:
        """Where inference keeps what it makes of this evidence, since a fit goes over it many times."""
        return {}

    @cached_property
    def resets(self) -> Ints:
        """The steps with an incident or an override."""
        return self.steps["reset"].nonzero()[0]

    @cached_property
    def longest_gap(self) -> int:
        return int(self.steps["gap"].max(initial=0))

    @property
    def circumstances(self) -> Ints:
        """By step: the set under which its periods pass, as a bit mask."""
        return np.asarray(self.sets[self.steps["move"] // WAYS])

    def part(self, step_offsets: Ints) -> "Evidence":
        """Some consecutive steps, cut into histories at these offsets."""
        first, end = step_offsets[0], step_offsets[-1]
        offsets = self.observation_offsets[first : end + 1]
        own = slice(offsets[0], offsets[-1])
        return replace(
            self,
            steps=self.steps[first:end],
            step_offsets=step_offsets - first,
            observation_offsets=offsets - offsets[0],
            observed=self.observed[own],
            sources=self.sources[own],
        )

    def retake(self, steps: Ints, kept: Ints, extra: Records | None = None) -> "Evidence":
        """Each of ``steps`` as a history, with its first ``kept`` observations and an ``extra`` one.

        The extra one stands alone: its ``detail`` is not read.
        """
        if extra is not None:
            extra = extra.copy()
            extra["detail"] = 0
        offsets = offsets_of(kept + (extra is not None))
        history = owners(offsets)
        taken = np.arange(offsets[-1]) - offsets[history] + self.observation_offsets[steps][history]
        original = np.arange(offsets[-1]) < (offsets[:-1] + kept)[history]
        observed, sources = np.empty(offsets[-1], np.int64), np.full(offsets[-1], -1, SOURCE)
        observed[original], sources[original] = self.observed[taken[original]], self.sources[taken[original]]
        observed[~original] = len(self.distinct) + history[~original]
        return replace(
            self,
            steps=self.steps[steps],
            step_offsets=np.arange(len(steps) + 1),
            observation_offsets=offsets,
            observed=observed,
            distinct=self.distinct if extra is None else np.concatenate([self.distinct, extra]),
            sources=sources,
        )


class Histories:
    """The rows of some views, with what the counting rules made of them."""

    def __init__(self, reports: Reports, views: Records) -> None:
        model = reports.model
        self.reports = reports
        self.views = views
        self.rows, self.offsets, self.assumed_opening = select(reports.rows, reports.offsets, views)
        self.view_of_row = owners(self.offsets)
        self.has_rows = self.offsets[1:] > self.offsets[:-1]
        self.duplicates = count_once(self.rows, self.view_of_row, reports.vocabulary)
        self.first_day = np.full(len(views), NEVER)
        self.first_day[self.has_rows] = self.rows["day"][self.offsets[:-1][self.has_rows]]
        self._open_at_start = self.assumed_opening < self.first_day
        self.is_open = np.empty(len(self.rows), bool)
        mark_open(self.rows, self.offsets, self._open_at_start, self.is_open)
        self.watches, self._watch_offsets = find_watches(
            self.rows,
            self.offsets,
            self.view_of_row,
            views["as_of"].copy(),
            model.period_days,
            model.watch_days,
        )
        self.circumstances = Circumstances(reports, views, self.rows, self.offsets)

    def __len__(self) -> int:
        return len(self.views)

    def evidence(self, stride: int = NEVER) -> Evidence:
        """The whole of each history, with a step at least every ``stride`` periods."""
        return self._assemble(self._whole(), stride)

    def stretches(self, after: Ints, until: Ints, without: Ints) -> Evidence:
        """Parts of a single history: the periods past ``after`` up to ``until``, less a row (or -1)."""
        period_days = self.reports.model.period_days
        periods = period_of(self.rows["day"].astype(np.int64), period_days)
        windows = np.repeat(self._whole(), len(after))
        windows["first_row"] = first_row = np.searchsorted(periods, after, "right")
        windows["end_row"] = np.searchsorted(periods, until, "right")
        windows["was_open"] = np.concatenate([self._open_at_start, self.is_open])[first_row]
        windows["first_watch"] = np.searchsorted(np.maximum.accumulate(self.watches["last"]), after, "right")
        windows["end_watch"] = np.searchsorted(self.watches["first"], until, "right")
        changed_in = period_of(self.circumstances.changes["day"], period_days)
        windows["first_change"] = np.maximum(np.searchsorted(changed_in, after, "right") - 1, 0)
        windows["end_change"] = np.searchsorted(changed_in, until, "right")
        windows["after"], windows["until"], windows["without"] = after, until, without
        windows["stand_in"] = np.where(without >= 0, self.duplicates.stand_in[without], -1)
        return self._assemble(windows, NEVER)

    def _whole(self) -> Records:
        windows, period_days = np.empty(len(self), WINDOW), self.reports.model.period_days
        changes = self.circumstances.change_offsets
        windows["first_change"], windows["end_change"] = changes[:-1], changes[1:]
        windows["assumed_opening"] = self.assumed_opening
        windows["first_row"], windows["end_row"] = self.offsets[:-1], self.offsets[1:]
        windows["first_watch"], windows["end_watch"] = self._watch_offsets[:-1], self._watch_offsets[1:]
        windows["after"], windows["as_of"] = LONG_AGO, self.views["as_of"]
        windows["until"] = period_of(self.views["until"], period_days)
        windows["without"] = windows["stand_in"] = -1
        windows["was_open"] = self._open_at_start
        return windows

    def _assemble(self, windows: Records, stride: int) -> Evidence:
        rules, changes = derived(self.reports.model, _counting_rules), self.circumstances.changes
        bound = measure(self.rows, self.watches, windows, rules.period_days, stride)
        bound *= 2 if rules.first_log >= 0 else 1
        out = StepArrays(
            steps=np.empty(bound, STEP),
            step_offsets=np.zeros(len(windows) + 1, np.int64),
            observations=np.empty(bound, OBSERVATION),
            sources=np.empty(bound, SOURCE),
            observation_offsets=np.zeros(bound + 1, np.int64),
            layers=np.empty(bound + 1, OBSERVATION),
        )
        layers = assemble(
            self.rows,
            self.duplicates.status,
            self.is_open,
            self.watches,
            changes,
            windows,
            rules,
            stride,
            out,
        )
        step_count = out.step_offsets[-1]
        made = out.observation_offsets[step_count]
        words = out.observations[:made].view(np.int64).reshape(made, OBSERVATION.itemsize // 8)
        observed, firsts = intern(words)
        return Evidence(
            steps=out.steps[:step_count],
            step_offsets=out.step_offsets,
            observation_offsets=out.observation_offsets[: step_count + 1],
            observed=observed,
            distinct=out.observations[firsts],
            sources=out.sources[:made],
            rows=self.rows,
            shares=self.reports.shares,
            layers=out.layers[:layers].copy(),
            sets=self.circumstances.sets,
        )


def _counting_rules(model: Model) -> CountingRules:
    vocabulary = Vocabulary.of(model)
    first_log = min(np.flatnonzero(vocabulary.is_complete).tolist(), default=-1)
    return CountingRules(
        vocabulary.forms, vocabulary.most_per_period, vocabulary.is_complete, first_log, model.period_days
    )
