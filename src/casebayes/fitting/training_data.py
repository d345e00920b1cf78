"""The histories that a fit rests on, which may lie in parts on many machines."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.follow_up import Spells
from casebayes.fitting.gradient import ExpectationStep, fitting_step, log_likelihoods_of, report_scores
from casebayes.inference import Engine
from casebayes.kernels import Floats, offsets_of
from casebayes.model import Model
from casebayes.parts import Parts
from casebayes.uncertainty.parameter_space import ParameterTables

_Result = TypeVar("_Result")


class TrainingData:
    """Histories are numbered through the parts, and sums are taken in that order wherever the parts lie."""

    def __init__(self, model: Model, parts: Parts[Spells]) -> None:
        held = parts.held()
        sizes = np.array(list(held.map(len)), np.int64)
        self.model, self.parts = model, held.only(np.flatnonzero(sizes).tolist())
        self._offsets = offsets_of(sizes[sizes > 0])

    @staticmethod
    def of(spells: Spells) -> "TrainingData":
        return TrainingData(spells.reports.model, Parts([spells]))

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def step(self, engine: Engine) -> ExpectationStep:
        likelihoods, score, seen = zip(*self.parts.map(partial(_quietly, fitting_step, engine)), strict=True)
        return ExpectationStep(np.concatenate(likelihoods), _total(score), _total(seen))

    def report_scores(self, engine: Engine) -> tuple[Floats, ParameterTables]:
        likelihoods, score = zip(*self.parts.map(partial(_quietly, report_scores, engine)), strict=True)
        return np.concatenate(likelihoods), _total(score)

    def log_likelihoods(self, engine: Engine, as_assessed: bool = False) -> Floats:
        return np.concatenate(list(self.parts.map(partial(_log_likelihoods, engine, as_assessed))))

    def with_history(self, history: int, work: Callable[..., _Result]) -> _Result:
        """``work(spells, history=its number there)``, done where that history lies."""
        part = int(self._offsets.searchsorted(history, "right")) - 1
        (result,) = self.parts.only([part]).map(partial(work, history=history - int(self._offsets[part])))
        return result


def _total(tables: Iterable[ParameterTables]) -> ParameterTables:
    return ParameterTables._make(map(sum, zip(*tables, strict=True)))


def _quietly(step: Callable[[Engine, Evidence], _Result], engine: Engine, spells: Spells) -> _Result:
    with np.errstate(all="ignore"):
        return step(engine, spells.evidence)


def _log_likelihoods(engine: Engine, as_assessed: bool, spells: Spells) -> Floats:
    return log_likelihoods_of(engine, spells.evidence, as_assessed)
