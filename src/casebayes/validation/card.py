"""A model card, with its checks run afresh."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from casebayes.assessment.arguments import to_days
from casebayes.checks import whole
from casebayes.errors import InputError
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, build_model, load_model
from casebayes.progress import Progress, silent, within
from casebayes.reporting.cautions import missing_incidents, passed_its_check, provenance
from casebayes.reporting.document import Document
from casebayes.reporting.head_counts import decimal, rate
from casebayes.reporting.phrases import quoted
from casebayes.reporting.quantities import counted, listed
from casebayes.reporting.result import Result, plain
from casebayes.tables import ReadOptions, Source
from casebayes.validation.backtest import Backtest, backtest
from casebayes.validation.implications import Implications, implications
from casebayes.validation.report.backtest import calibration_sentence, fitted_sentence
from casebayes.validation.report.card import ModelCheck, Origin, card_document, card_summary, limits, origins
from casebayes.validation.report.stress import leaning_sentence
from casebayes.validation.stress import MAX_STRESS_CASES, stress

BACKTEST = "Backtest"
_NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelCard(Result):
    """One version's purpose, sources, checks and limits. As a frame: a row for each check.

    ``fingerprint`` is a SHA-256 of the model's keys, so comments and layout do not change it.
    """

    fingerprint: str
    made: date
    details: dict[str, str]
    implications: Implications
    origins: list[Origin]
    checks: list[ModelCheck]
    limits: list[str]
    model: Model

    summary = card_summary

    def to_document(self) -> Document:
        return card_document(self, self.model)

    def to_dict(self) -> dict[str, Any]:
        about = {"model": self.model.name, "purpose": self.model.description, "made": self.made.isoformat()}
        return super().to_dict() | about

    def _rows(self) -> list[dict[str, Any]]:
        return list(map(plain, self.checks))


def model_card(
    model: Annotated[Model | str | Path, params.MODEL_ARGUMENT],
    reports: Annotated[Source | None, Param("FILE", "Past cases to backtest on.", Path)] = None,
    *,
    details: Annotated[
        Mapping[str, str] | None,
        Param("NAME", "The version, to show on the card.", str, lambda name: {"Version": name}, "--version"),
    ] = None,
    horizon: Annotated[int, params.HORIZON] = 90,
    cases: Annotated[int, Param("N", "Simulated cases for the stress test; 0 for none.")] = 2_000,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> ModelCard:
    """Run a model's checks, and set them beside its purpose, sources and limits.

    Parameters
    ----------
    reports
        Past cases to backtest on. Without them, the card says that no backtest was run.
    details
        Lines to show as given, such as ``{"Version": "3", "Approved by": "…"}``.
    cases
        About how many simulated cases to stress it with; 0 for none.
    progress
        Called with the share of the work that is done, and what is being done.

    Examples
    --------
    >>> card = model_card("targeted-violence", cases=0)
    >>> [check.name for check in card.checks if check.verdict == "not run"]
    ['Stress test', 'Backtest']
    """
    model = load_model(model)
    if cases:
        whole("cases", cases, 100, MAX_STRESS_CASES)
    implied, parts = implications(model, to_days(horizon, "horizon")), origins(model)
    past, first = None, 0.0 if reports is None else 0.5
    if reports is not None:
        past = backtest(reports, model, horizon=horizon, options=options, progress=within(progress, 0, first))
    checks = [
        *_file_checks(model, implied, parts),
        *_simulated_checks(model, horizon, cases, within(progress, first, 1)),
        _backtest_check(model, past),
    ]
    progress(1.0, "Writing the card")
    return ModelCard(
        model=model,
        fingerprint=hashlib.sha256(json.dumps(model.to_dict(), sort_keys=True).encode()).hexdigest(),
        made=date.today(),
        details=dict(details or {}),
        implications=implied,
        origins=parts,
        checks=checks,
        limits=limits(model, past is not None or passed_its_check(model)),
    )


def _check(name: str, offenders: list[str], passed: str, failed: str) -> ModelCheck:
    if not offenders:
        return ModelCheck(name, "passed", passed)
    more = [f"{len(offenders) - _NAMES_SHOWN:,} more"] * (len(offenders) > _NAMES_SHOWN)
    return ModelCheck(
        name, "attention", f"{failed} {listed([*map(quoted, offenders[:_NAMES_SHOWN]), *more])}."
    )


def _file_checks(model: Model, implied: Implications, parts: list[Origin]) -> Iterator[ModelCheck]:
    try:
        build_model(model.to_dict())
    except InputError as error:
        yield ModelCheck("Valid file", "attention", str(error))
    else:
        yield ModelCheck(
            "Valid file",
            "passed",
            "Chances sum to 1, every stage is reachable, and no name is a protected trait.",
        )
    if gaps := missing_incidents(model):
        yield ModelCheck("Incident", "attention", gaps[0].text)
    elif implied.new_case.risk > 0:
        yield ModelCheck("Incident", "passed", "A newly opened case can reach an incident.")
    else:
        yield ModelCheck(
            "Incident", "attention", "No newly opened case can reach an incident, so its risk is 0."
        )
    credibilities = {"ungraded": model.default_credibility, **model.grades}
    certain = [grade for grade, credibility in credibilities.items() if credibility == 1]
    yield _check("Room for doubt", certain, "No grade is believed outright.", "Believed outright:")
    telling = {one.signal for one in implied.signals if not math.isclose(one.likelihood_ratio, 1)}
    idle = [signal.label for name, signal in model.signals.items() if name not in telling]
    yield _check(
        "Signals", idle, "Every signal tells danger from safety.", "No different in danger and safety:"
    )
    unsourced = [part.label for part in parts if part.source is None]
    yield _check("Sources", unsourced, "Every part states a source.", "No source is stated for")
    exact = [part.label for part in parts if part.weights is None and part.key != "grades"]
    yield _check("Weights", exact, "Every part says how sure it is.", "Intervals leave out any doubt about")


def _simulated_checks(model: Model, horizon: int, cases: int, progress: Progress) -> list[ModelCheck]:
    if not cases:
        return [ModelCheck("Stress test", "not run", "No simulated cases were asked for.")]
    try:
        found = stress(model, cases=cases, horizon=horizon, levels=[0.5], progress=progress)
    except InputError as error:
        return [ModelCheck("Stress test", "not run", str(error))]
    intact, (concealed,), (planted,) = found.intact, found.concealed, found.planted
    return [
        ModelCheck(
            "Simulated cases",
            "measured",
            f"On {counted(found.cases, 'case')} drawn from the model itself, the AUC is "
            f"{decimal(intact.auc, intact.auc_interval)}, and predicted ÷ true incidents is "
            f"{decimal(intact.calibration, intact.calibration_interval, 2)}. This is a best case.",
        ),
        ModelCheck(
            "Decoys",
            "measured",
            f"With half of reports concealed, incidents caught go from {rate(intact.caught)} to "
            f"{rate(concealed.caught)}. With reports planted, false alarms go from "
            f"{rate(intact.false_alarm_rate)} to {rate(planted.false_alarm_rate)}.",
        ),
        ModelCheck(
            "Lost channel",
            "attention" if found.leans_on or None in found.reliance.values() else "passed",
            leaning_sentence(found),
        ),
    ]


def _backtest_check(model: Model, past: Backtest | None) -> ModelCheck:
    if past is None and model.learned:
        sound = passed_its_check(model) and not model.learned.drifted
        return ModelCheck(BACKTEST, "passed" if sound else "attention", provenance(model)[0].text)
    if past is None:
        return ModelCheck(BACKTEST, "not run", "No past cases were given.")
    low, high = past.calibration_gap_interval or (0, 0)
    sound = not past.small and low <= 0 <= high and (past.auc_interval or (past.auc or 0,))[0] > 0.5
    sound = sound and past.count.verdict != "worse" and not past.fitted_until
    return ModelCheck(
        BACKTEST,
        "passed" if sound else "attention",
        f"On {counted(past.cases, 'case')} up to {past.as_of}, {past.cases_with_outcome:,} with an incident, "
        f"the AUC is {decimal(past.auc, past.auc_interval)}. {calibration_sentence(past)} {past.summary()}"
        + " These are too few to rely on." * past.small
        + (f" {fitted_sentence(past.fitted_until)}" if past.fitted_until else ""),
    )
