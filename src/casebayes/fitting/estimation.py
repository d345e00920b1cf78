"""Learn a model's numbers from case histories."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial, reduce
from operator import add, itemgetter
from typing import Any

import numpy as np

from casebayes.errors import Fault, InputError
from casebayes.evidence import Histories
from casebayes.evidence.follow_up import LeftOut, Spells
from casebayes.evidence.rows import Kind
from casebayes.fitting.estimates import Estimate, Rate, estimates_of, rates_of, untouched
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.influence import DominantRow, dominant_rows
from casebayes.fitting.model_changes import applied, changes_for, sources_for
from casebayes.fitting.optimiser import Surface, find_peak
from casebayes.fitting.training_data import Pool
from casebayes.inference import Engine
from casebayes.inference.impossible import first_impossible_row
from casebayes.kernels import Bools
from casebayes.model import Model, build_model
from casebayes.parts import Parts
from casebayes.progress import Progress, within
from casebayes.uncertainty.parameter_space import Space
from casebayes.uncertainty.parameters import Group, Key

_NOTHING_SEEN = 1e-9
_IMPOSSIBLE_LISTED = 100


@dataclass(frozen=True)
class ImpossibleRow:
    """The first row of a history to which a model gives no chance. Zeros stay zero, so no fit can help."""

    row: int
    case: str
    date: date
    signal: str
    value: str


@dataclass(frozen=True)
class Used:
    """The histories that a fit or a comparison rests on."""

    as_of: date
    cases: int
    histories: int
    days: int
    """Of follow-up, in all."""
    observations: int
    incidents: int
    impossible_histories: int
    left_out: LeftOut

    @staticmethod
    def of(spells: Spells, as_of: date, impossible: int) -> "Used":
        return Used(
            as_of,
            len(set(spells.reports.cases)),
            len(spells),
            int((spells.ended - spells.opened).sum()),
            len(spells.evidence.observed),
            int((spells.reports.rows["kind"] == Kind.INCIDENT).sum()),
            impossible,
            spells.left_out,
        )

    def __add__(self, other: "Used") -> "Used":
        counts = {name: own + getattr(other, name) for name, own in vars(self).items() if name != "as_of"}
        return Used(self.as_of, **counts)


@dataclass(frozen=True, repr=False)
class Fitted:
    model: Model
    """With the fitted numbers, and the weights that they have earned."""
    max_likelihood: bool
    log_likelihood: float
    log_likelihood_before: float
    converged: bool
    problem: str | None
    """Why it has not converged."""
    remaining: float
    """The log likelihood that the curvature says is still to be gained."""
    steps: int
    level: float
    estimates: list[Estimate]
    rates: list[Rate]
    assumed_weights: int
    """The number of priors for which the file gave no weight."""
    dominant_rows: list[DominantRow]
    impossible_rows: list[ImpossibleRow]
    used: Used
    changes: dict[Key, Any]
    """The keys of the model file that the fit sets."""


def learn(
    model: Model,
    spells: Parts[Spells],
    as_of: date,
    groups: Sequence[Group],
    max_likelihood: bool,
    level: float,
    max_steps: int,
    progress: Progress,
) -> Fitted:
    sifted = spells.map(partial(_sift, as_of)).held()
    accounts = list(sifted.map(itemgetter(1)))
    used: Used = reduce(add, (own for own, _ in accounts))
    impossible = [row for _, rows in accounts for row in rows][:_IMPOSSIBLE_LISTED]
    require_histories(used, impossible)
    pool = Pool(model, sifted.map(itemgetter(0)))
    surface, uninformed = surface_over(pool, groups, with_prior=not max_likelihood)
    peak = find_peak(surface, max_steps, within(progress, 0, 0.95))
    progress(0.95, "Looking for rows that dominate")

    estimates = list(estimates_of(surface, peak, level))
    changes = changes_for(surface.space, surface.space.values(peak.height.point).tolist(), estimates)
    how = "by maximum likelihood" if max_likelihood else "with the earlier numbers as priors"
    caveat = " The fit did not converge." if peak.problem else ""
    changes |= sources_for(
        model, changes, f"Fitted {how}. Cases: {used.cases:,}, followed to {as_of}.{caveat}"
    )
    fitted = build_model(applied(model.to_dict(), changes), "The fitted model")
    return Fitted(
        model=fitted,
        max_likelihood=max_likelihood,
        log_likelihood=float(pool.log_likelihoods(Engine.of(fitted)).sum()),
        log_likelihood_before=float(pool.log_likelihoods(Engine.of(model)).sum()),
        converged=peak.problem is None,
        problem=peak.problem,
        remaining=peak.remaining,
        steps=peak.steps,
        level=level,
        estimates=[*estimates, *(estimate for group in uninformed for estimate in untouched(group))],
        rates=list(rates_of(surface, peak, level)),
        assumed_weights=0 if max_likelihood else sum(not group.weight for group in surface.space.groups),
        dominant_rows=dominant_rows(surface, peak),
        impossible_rows=impossible,
        used=used,
        changes=changes,
    )


def _sift(as_of: date, spells: Spells) -> tuple[Spells, tuple[Used, list[ImpossibleRow]]]:
    allowed, impossible = possible(spells)
    spells = spells.only(allowed)
    return spells, (Used.of(spells, as_of, int((~allowed).sum())), impossible)


def require_histories(used: Used, impossible: Sequence[ImpossibleRow]) -> None:
    if used.histories:
        return
    if not used.impossible_histories:
        treated = " before an intervention began" if used.left_out.interventions else ""
        raise InputError(f"There are no histories to use: by {used.as_of}, no case had been open{treated}.")
    faults = [
        Fault(f"row {row.row}", f"{row.signal} = {row.value} has no chance after the earlier rows", row.row)
        for row in impossible
    ]
    summary = "No history is left to use: every one is impossible under a model."
    raise InputError(summary, faults, used.impossible_histories)


def possible(spells: Spells) -> tuple[Bools, list[ImpossibleRow]]:
    """Which histories the model allows, and the rows that rule out the first hundred of the others."""
    engine, reports = Engine.of(spells.reports.model), spells.reports
    allowed = np.isfinite(log_likelihoods_of(engine, spells.evidence))
    rows = []
    for history in np.flatnonzero(~allowed)[:_IMPOSSIBLE_LISTED]:
        evidence = Histories(reports, spells.views[history : history + 1]).evidence()
        position = int(evidence.rows["position"][first_impossible_row(engine, evidence, 0)])
        rows.append(
            ImpossibleRow(*reports.frame.select("line", "case", "date", "signal", "value").row(position))
        )
    return allowed, rows


def surface_over(pool: Pool, groups: Sequence[Group], with_prior: bool) -> tuple[Surface, list[Group]]:
    """The surface over the groups that any data bear on, and the other groups."""
    model = pool.model
    space = Space(model, groups)
    seen = space.totals(space.gather(pool.step(Engine.of(model)).seen))
    informed = (~(seen[space.offsets[:-1]] <= _NOTHING_SEEN)).tolist()  # NaN must not pass for no data.
    if not all(informed):
        space = Space(model, [group for group, used in zip(groups, informed, strict=True) if used])
    rest = [group for group, used in zip(groups, informed, strict=True) if not used]
    return Surface(space, pool, with_prior), rest
