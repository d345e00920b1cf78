"""The library's studies of a model, each with its form's answers as arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
from django.conf import settings
from django.utils import timezone

from casebayes.assessment.assess import assess
from casebayes.decision.policy import Policy, misfits
from casebayes.errors import InputError
from casebayes.fitting.compare import compare
from casebayes.fitting.fit import fit
from casebayes.fitting.settings import listed_names
from casebayes.model import Model, parse_model
from casebayes.progress import Progress
from casebayes.reporting.result import Result
from casebayes.sensitivity.doubt import doubt
from casebayes.structure.stages import learn_structure, stages
from casebayes.tables import ReadOptions, Source, Upload, table_bytes
from casebayes.validation.studies import backtest, stress
from casebayes.web.cases.services.frames import unnamed_frame
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.access import modelling_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.modelling.workshop.models import Revision
from casebayes.web.panel.services.policies import live_policy


@dataclass(frozen=True)
class Subject:
    """A version or a draft under study. ``name`` is its model's."""

    name: str
    title: str
    text: str
    based_on: ModelVersion | None

    @classmethod
    def of(cls, choice: str) -> "Subject":
        """From ``version:ID``, or ``revision:ID`` for a draft as it stood."""
        kind, _, pk = choice.partition(":")
        if kind == "version":
            version = ModelVersion.objects.get(pk=pk)
            return cls(version.model.name, str(version), version.text, version)
        revision = Revision.objects.get(pk=pk)
        draft = revision.draft
        return cls(draft.name, f"{draft.name}, draft {draft.pk}", revision.text, draft.based_on)

    @cached_property
    def model(self) -> Model:
        return parse_model(self.text, self.title)

    @property
    def policy(self) -> Policy | None:
        """Its model's live policy, which says what advice hangs on and which options change nothing."""
        live = live_policy(self.based_on.model_id) if self.based_on else None
        return live.definition if live else None


def stored_rows(user: User, model_name: str, progress: Progress) -> pl.DataFrame:
    """The rows of a model's cases, with no names, references or notes."""
    progress(0, "Reading the stored cases")
    cases = modelling_cases(user).filter(model__name=model_name)
    if not (ids := list(cases.values_list("pk", flat=True))):
        raise InputError(f"No case that you may study is stored under {model_name}. Upload a file instead.")
    record(user, "model.study", ids)
    return unnamed_frame(cases)


@dataclass(frozen=True)
class Inputs:
    user: User
    answers: dict[str, Any]
    upload: Upload | None
    progress: Progress
    cases_read: set[int] = field(default_factory=set)

    @cached_property
    def subject(self) -> Subject:
        return Subject.of(self.answers["model"])

    def rows(self) -> Source:
        return self.upload or self.stored()

    def stored(self) -> pl.DataFrame:
        rows = stored_rows(self.user, self.subject.name, self.progress)
        self.cases_read.update(map(int, rows["case"].unique()))
        return rows

    @property
    def options(self) -> ReadOptions | None:
        given = {
            name: self.answers.get(name) or None for name in ("date_order", "decimal", "sheet", "encoding")
        }
        return ReadOptions(**given) if self.upload else None  # type: ignore[arg-type]

    @property
    def dated(self) -> dict[str, Any]:
        """Stored cases are followed to today; a file's, to its last date."""
        as_of = self.answers.get("as_of") or (None if self.upload else timezone.localdate())
        return {"as_of": as_of, "options": self.options, "progress": self.progress}

    @property
    def histories(self) -> dict[str, Any]:
        own = {name: self.answers[name] for name in ("routine", "keep_interventions")}
        return self.dated | own | {"policy": self.subject.policy}


class Found(NamedTuple):
    """``text`` is a model file that can become a draft."""

    result: Result
    text: str = ""


def _fit(given: Inputs) -> Found:
    own = {name: given.answers[name] for name in ("max_likelihood", "learn", "hold")}
    fitted = fit(given.rows(), given.subject.model, **own, **given.histories)
    return Found(fitted, fitted.to_toml(given.subject.text))


def _compare(given: Inputs) -> Found:
    rivals = [given.subject, *map(Subject.of, given.answers["rivals"])]
    models = {rival.title: rival.model for rival in rivals}
    return Found(compare(given.rows(), models, as_given=given.answers["as_given"], **given.histories))


def _backtest(given: Inputs) -> Found:
    own = {name: given.answers[name] for name in ("horizon", "every", "without_overrides")}
    return Found(backtest(given.rows(), given.subject.model, **own, **given.histories))


def _doubt(given: Inputs) -> Found:
    rows, model = given.rows(), given.subject.model
    as_of, horizon = given.answers["as_of"] or timezone.localdate(), settings.HORIZON_DAYS
    assessment = assess(rows, model, as_of=as_of, horizon=horizon, options=given.options)
    policy = given.subject.policy
    suits = policy is not None and not misfits(policy, model)
    return Found(doubt(assessment, policy=policy if suits else None, progress=given.progress))


def _stress(given: Inputs) -> Found:
    own = {name: given.answers[name] for name in ("cases", "days", "horizon")}
    return Found(stress(given.subject.model, **own, progress=given.progress))


def _stages(given: Inputs) -> Found:
    weight, steps = given.answers["weight"] or None, listed_names(given.answers["steps"])
    return Found(stages(given.rows(), weight, steps=steps, options=given.options, progress=given.progress))


def _structure(given: Inputs) -> Found:
    marks: dict[str, Any] = {name: listed_names(given.answers[name]) for name in ("incidents", "dropouts")}
    if given.upload:
        learned = learn_structure(given.upload, **marks, **given.dated)
        return Found(learned, learned.text)
    judged = _judged_stages(given.stored())
    seen = {name: state for name, state in given.subject.model.states.items() if name in judged["state"]}
    marks["incidents"] += [name for name, state in seen.items() if state.incident]
    marks["dropouts"] += [name for name, state in seen.items() if state.dropout]
    # The name becomes the learned model's stated source.
    named = Upload("the stored cases’ overrides and incidents", table_bytes(judged, "csv"))
    learned = learn_structure(named, **marks, **given.dated)
    return Found(learned, learned.text)


def _judged_stages(rows: pl.DataFrame) -> pl.DataFrame:
    """A stored case's stage is known only from an incident, or an override that names one stage."""
    signal, value = pl.col("signal"), pl.col("value")
    names_one = signal.is_in(["override", "incident"]) & ~value.str.contains("=", literal=True)
    rows = rows.filter(pl.col("withdrawn").is_null())
    judged = rows.filter(names_one | (signal == "closed"), names_one.any().over("case"))
    if judged.filter(names_one).filter(value.n_unique().over("case") > 1).is_empty():
        raise InputError(
            "No stored case has been put at two different stages by overrides or incidents. Upload a file."
        )
    state = pl.when(names_one).then(value).otherwise(signal)
    return judged.sort("date", "sequence").select("case", "date", state=state)


RUNS: dict[str, Callable[[Inputs], Found]] = {
    "doubt": _doubt,
    "fit": _fit,
    "compare": _compare,
    "backtest": _backtest,
    "stress": _stress,
    "stages": _stages,
    "structure": _structure,
}
