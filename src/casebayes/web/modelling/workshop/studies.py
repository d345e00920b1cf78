"""The library's studies of a model, each with its form's answers as arguments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from inspect import signature
from typing import Annotated, Any, NamedTuple

import polars as pl
from django.conf import settings
from django.utils import timezone

from casebayes.assessment.assess import assess
from casebayes.decision.policy import Policy, misfits
from casebayes.errors import InputError
from casebayes.frontends import params
from casebayes.frontends.registry import STUDIES
from casebayes.model import Model, parse_model
from casebayes.progress import Progress
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result
from casebayes.sensitivity.doubt import doubt
from casebayes.tables import ReadOptions, Source, Upload, table_bytes
from casebayes.web.cases.services.frames import pseudonymised_frame
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.access import modelling_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.site.reading import read_options
from casebayes.web.modelling.workshop.models import Revision


@dataclass(frozen=True)
class StudiedModel:
    """A version or a draft under study. ``name`` is its model's."""

    name: str
    title: str
    text: str
    based_on: ModelVersion | None

    @classmethod
    def of(cls, choice: str) -> "StudiedModel":
        """From ``version:ID``, or ``revision:ID`` for a draft as it stood."""
        kind, _, pk = choice.partition(":")
        if kind == "version":
            version = ModelVersion.objects.get(pk=pk)
            return cls(version.model.name, str(version), version.text, version)
        revision = Revision.objects.get(pk=pk)
        draft = revision.draft
        title = f"{draft.name}, draft {draft.pk}, save {revision.number}"
        return cls(draft.name, title, revision.text, draft.based_on or draft.submitted)

    @cached_property
    def model(self) -> Model:
        return parse_model(self.text, self.title)

    @property
    def policy(self) -> Policy | None:
        """Its model's live policy, which says what advice hangs on and which options change nothing."""
        return self.based_on.model.policy if self.based_on else None


def stored_rows(user: User, model_name: str, progress: Progress) -> pl.DataFrame:
    """The rows of a model's cases, with no names, references or notes."""
    progress(0, "Reading the stored cases")
    cases = modelling_cases(user).filter(model__name=model_name)
    if not (ids := list(cases.values_list("pk", flat=True))):
        raise InputError(f"No case that you may study is stored under {model_name}. Upload a file instead.")
    record(user, "model.study", ids)
    return pseudonymised_frame(cases)


def function_of(kind: str) -> Callable[..., Any]:
    return _doubt if kind == "doubt" else STUDIES[kind].function


def _doubt(
    reports: Annotated[Source, params.REPORTS],
    model: Model,
    as_of: Annotated[date | str | None, params.FOLLOWED_TO],
    policy: Policy | None,
    options: ReadOptions | None,
    progress: Progress,
) -> Result:
    """The library's ``doubt`` starts from an assessment, and needs a policy that suits the model."""
    as_of = as_of or timezone.localdate()
    assessment = assess(reports, model, as_of=as_of, horizon=settings.HORIZON_DAYS, options=options)
    return doubt(
        assessment, policy=None if policy is None or misfits(policy, model) else policy, progress=progress
    )


class StudyOutput(NamedTuple):
    """``text`` is a model file that can become a draft, of the model studied if it ``revises`` that.

    ``cases`` are the stored cases that were read. The ``report`` names the versions that were studied.
    """

    report: Document
    text: str
    revises: bool
    cases: list[int]


def run_study(
    user: User, kind: str, answers: dict[str, Any], upload: Upload | None, progress: Progress
) -> StudyOutput:
    """Call a study's function with its form's answers, on the upload or else the model's stored cases."""
    function, cases = function_of(kind), []
    given = {
        name: params.listed_names(answers[name]) if param.typed_as == params.NAMES else answers[name]
        for name, (_, param) in params.declared(function).items()
        if param.label and answers.get(name) not in (None, "")
    }
    accepted = signature(function).parameters
    subjects = [
        StudiedModel.of(one) for one in filter(None, [answers.get("model"), *answers.get("rivals", [])])
    ]
    table: Source | None = upload
    if upload is None and accepted.keys() & {"reports", "source"}:
        table = rows = stored_rows(user, subjects[0].name, progress)
        cases = sorted(map(int, rows["case"].unique()))
        given.setdefault("as_of", timezone.localdate())  # A file is followed to its last date instead.
        if kind == "structure":
            table = _stored_histories(rows, subjects[0].model, given)
    # Each is worked out only if it is wanted: a draft that is not studied need not be valid.
    supplied: dict[str, Callable[[], Any]] = {
        "reports": lambda: table,
        "source": lambda: table,
        "model": lambda: subjects[0].model,
        "models": lambda: {subject.title: subject.model for subject in subjects},
        "policy": lambda: subjects[0].policy,
        "as_of": lambda: given.get("as_of"),
        "options": lambda: read_options(answers) if upload else None,
        "progress": lambda: progress,
    }
    given |= {name: supply() for name, supply in supplied.items() if name in accepted}
    result, text = function(**{name: given[name] for name in accepted if name in given}), ""
    if STUDIES[kind].makes_model:
        text = result.to_toml(subjects[0].text) if "model" in accepted else result.to_toml()
    report = result.to_document()
    if accepted.keys() & {"model", "models"}:
        studied = f"Studied: {'; '.join(subject.title for subject in subjects)}."
        report = replace(report, subtitle=f"{studied} {report.subtitle}")
    return StudyOutput(report, text, bool(text) and "model" in accepted, cases)


def _stored_histories(rows: pl.DataFrame, model: Model, arguments: dict[str, Any]) -> Upload:
    """Stored cases as a table of state histories. The model's marks on states are added to ``arguments``."""
    judged = _judged_stages(rows)
    seen = {name: state for name, state in model.states.items() if name in judged["state"]}
    arguments.setdefault("incidents", []).extend(name for name, state in seen.items() if state.incident)
    arguments.setdefault("dropouts", []).extend(name for name, state in seen.items() if state.dropout)
    # The name becomes the learned model's stated source.
    return Upload("the stored cases’ overrides and incidents", table_bytes(judged, "csv"))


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
