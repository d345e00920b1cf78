"""Rival models, scored on the same case histories."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from casebayes import checks
from casebayes.assessment.arguments import check_seed
from casebayes.assessment.report.later_rows import with_later_rows
from casebayes.decision.policy import Policy
from casebayes.errors import Fault, InputError, quote
from casebayes.evidence import Reports, read_reports
from casebayes.evidence.follow_up import Spells, spells_of
from casebayes.evidence.reading import reread
from casebayes.evidence.rows import day_of
from casebayes.fitting.estimation import Used
from casebayes.fitting.model_scores import Rival, score_rivals
from casebayes.fitting.optimiser import one_blas_thread
from casebayes.fitting.overlap import fitted_until
from casebayes.fitting.report.comparison import comparison_report, comparison_summary
from casebayes.fitting.settings import as_json, end_of_follow_up, routine_options
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, load_model
from casebayes.parts import Parts
from casebayes.progress import Progress, silent
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Document, Notice
from casebayes.reporting.result import Result
from casebayes.tables import ReadOptions, Source
from casebayes.uncertainty.intervals import FEWEST_DRAWS, MOST_DRAWS

MAX_MODELS = 20
MAX_FOLDS = 100
_OPINION = r"^(override$|judgement:|adjust:|innocent:)"

_Given = Model | str | Path
_MODELS = Param("M", "A model file or a template's name. Give two or more.", params.NAMES, flag="--model")


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Each of the ``models``' scores, and which ``cases`` favour which. As a frame: a row for each model."""

    models: list[Rival]
    """By marginal likelihood, best first. Those that some history rules out come last."""
    folds: int
    draws: int
    used: Used
    cases: pl.DataFrame
    """``case``, ``favours`` (null on a tie), ``margin`` over the next best, and ``held_out:NAME``."""
    later_rows: int = 0
    """How many rows were left out for being dated after the end of follow-up."""
    provenance: list[Notice] = field(default_factory=list)
    """For each learned model, what it was learned from and how it did in its check."""

    summary = comparison_summary

    def to_document(self) -> Document:
        return with_later_rows(comparison_report(self), self.later_rows, self.used.as_of)

    def to_dict(self) -> dict[str, Any]:
        records = [f"{notice.title}. {notice.text}" for notice in self.provenance]
        plain = vars(self) | {"cases": self.cases.to_dicts(), "provenance": records}
        return {**as_json(plain), "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return [
            row | {f"marginal_{name}": figure for name, figure in row["marginal"].items()}
            for row in as_json(self.models)
        ]


def compare(
    reports: Annotated["Source | Reports", params.REPORTS],
    models: Annotated[Sequence[_Given] | Mapping[str, _Given], _MODELS],
    *,
    as_of: Annotated[date | str | None, params.FOLLOWED_TO] = None,
    as_given: Annotated[
        bool,
        Param("", "Take every number as certain, and fit nothing. Quick.").on_form(
            "Take every number as certain", "Quicker. Otherwise numbers with weights may adapt to the cases."
        ),
    ] = False,
    folds: Annotated[int, Param("N", "How many groups of cases are held out in turn.")] = 5,
    draws: Annotated[int, Param("N", "Draws behind each marginal likelihood.")] = 400,
    seed: Annotated[int, params.SEED] = 0,
    routine: Annotated[str | Collection[str], params.ROUTINE] = (),
    policy: Annotated[Policy | str | Path | None, params.ROUTINE_POLICY] = None,
    keep_interventions: Annotated[bool, params.KEEP_INTERVENTIONS] = False,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Score rival models by their Bayes factors, and by how well they predict cases held out.

    Parameters
    ----------
    models
        Two or more models, files or templates' names; or a mapping, to choose what each is called.
        One that was fitted to these reports is refused.
    as_given
        Take every number as certain. Otherwise those that have weights may adapt to the histories.
    folds
        The cases are dealt into this many groups, and each is predicted from the rest.
    draws, seed
        For the marginal likelihoods. The seed also deals the folds.
    as_of, routine, policy, keep_interventions
        As for `fit`.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("targeted-violence", 40, 364, 1, "2026-01-01").reports
    >>> fitted = casebayes.fit(reports, "targeted-violence", hold="tasks, signals").model
    >>> others = casebayes.simulate("targeted-violence", 40, 364, 2, "2026-01-01").reports
    >>> found = casebayes.compare(others, {"before": "targeted-violence", "after": fitted}, as_given=True)
    >>> sorted(rival.name for rival in found.models)
    ['after', 'before']
    """
    named = _named(models)
    folds = checks.whole("folds", folds, 2, MAX_FOLDS)
    draws = checks.whole("draws", draws, FEWEST_DRAWS, MOST_DRAWS)
    check_seed(seed)
    harmless = routine_options(routine, policy, keep_interventions)
    read = reports if isinstance(reports, Reports) else _read_by_any(reports, list(named.values()), options)
    day, later_rows = end_of_follow_up(Parts([read]), as_of)
    _refuse_unlike(named, read)
    _refuse_fitted(named, read)
    left_out = spells_of(read, day_of(day), harmless).left_out

    # An opinion may name a state that a rival lacks. It is no evidence, but can still date an opening.
    is_opinion = pl.col("signal").str.contains(_OPINION)
    frame = read.frame.with_columns(
        signal=pl.when(is_opinion).then(pl.lit("option")).otherwise("signal"),
        value=pl.when(is_opinion).then(pl.lit("none")).otherwise("value"),
    )

    def spells_under(name: str, model: Model) -> Spells:
        try:
            own = reread(frame, model)
        except InputError as error:
            raise InputError(
                f"The model {quote(name)} cannot read all the reports.", error.faults, error.total
            ) from None
        return replace(
            spells_of(own, day_of(day), None if harmless is None else [*harmless, "none"]), left_out=left_out
        )

    rivals = {name: spells_under(name, model) for name, model in named.items()}
    with one_blas_thread():
        scores, folds, used, cases = score_rivals(rivals, day, as_given, folds, draws, seed, progress)
    records = [
        Notice(notice.text, f"‘{name}’: {notice.title.lower()}")
        for name, model in named.items()
        if model.learned
        for notice in provenance(model)
    ]
    return Comparison(scores, folds, draws, used, cases, later_rows, records)


def _named(models: Sequence[_Given] | Mapping[str, _Given]) -> dict[str, Model]:
    models = [models] if isinstance(models, str) else models
    given = list(models.values() if isinstance(models, Mapping) else models)
    checks.whole("number of models", len(given), 2, MAX_MODELS)
    loaded = [load_model(model) for model in given]
    choices = (
        list(models) if isinstance(models, Mapping) else [model.name for model in loaded],
        [model.name if isinstance(model, Model) else Path(model).stem for model in given],
        [f"{model.name} ({at})" for at, model in enumerate(loaded, 1)],
    )
    return dict(zip(next(names for names in choices if len(set(names)) == len(names)), loaded, strict=True))


def _read_by_any(source: Source, models: list[Model], options: ReadOptions | None) -> Reports:
    errors = []
    for model in models:
        try:
            return read_reports(source, model, options)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _refuse_fitted(models: Mapping[str, Model], reports: Reports) -> None:
    faults = [
        Fault(quote(name), f"was fitted to these cases, up to {until}", code="fitted_to_these_cases")
        for name, model in models.items()
        if (until := fitted_until(model, reports))
    ]
    if faults:
        raise InputError(
            "A model that has seen the answers would win unfairly. Compare on other cases, or backtest each "
            "model from the day that the fit ends. To choose between structures, compare the models as they "
            "were before fitting: the comparison fits each one itself, and holds cases out.",
            faults,
        )


def _refuse_unlike(models: Mapping[str, Model], reports: Reports) -> None:
    """Likelihoods compare only if they are of the same observations."""
    signals = [name.removeprefix("watch:") for name in reports.frame["signal"].unique().sort()]

    def counting(model: Model) -> Iterator[tuple[str, object]]:
        yield "period_days", model.period_days
        if reports.frame["signal"].str.starts_with("watch:").any():
            yield "watch_days", model.watch_days
        # A complete log's silence is an observation too, except while a restraint is in force.
        yield "complete logs", sorted(name for name, signal in model.signals.items() if signal.complete)
        yield (
            "restraints",
            sorted(
                name
                for name, one in model.circumstances.items()
                if one.restrains and f"circumstance:{name}" in signals
            ),
        )
        for name in signals:
            if signal := model.signals.get(name):
                yield f"signals.{name}.kind", signal.kind
                yield f"signals.{name}.once_per_days", signal.once_per_days
                yield f"signals.{name}.most_per_period", signal.most_per_period
                yield f"signals.{name}.levels", sorted(signal.levels)
                yield (
                    f"signals.{name}.lookup",
                    signal.lookup and (signal.lookup.rows, signal.lookup.columns, signal.lookup.table),
                )

    (first, usual), *others = ((name, dict(counting(model))) for name, model in models.items())
    faults = [
        Fault(key, f"is {quote(usual[key])} in {quote(first)} but {quote(value)} in {quote(name)}")
        for name, own in others
        for key, value in own.items()
        if usual.get(key, value) != value
    ]
    if faults:
        raise InputError(
            "These models make different observations of the same rows, so their scores would not compare.",
            faults,
        )
