"""Listing, opening, reading, explaining and exporting cases."""

import datetime
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from casebayes.reporting.cautions import provenance_text
from casebayes.tables import table_bytes
from casebayes.web.api.attention import Level, ReasonOut, level_name
from casebayes.web.api.labels import CaseLabels, LabelName, tags_named, type_named
from casebayes.web.api.lookups import logged_case, user_named
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import (
    Day,
    Page,
    Paging,
    RequestBody,
    ResponseBody,
    Text,
    named,
    only_page,
    page,
)
from casebayes.web.cases.attention import reasons_for
from casebayes.web.cases.models import Alias, Case, Concern, Estimate, fold_name, reference_key
from casebayes.web.cases.services import estimates, opening
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.frames import EXPORTED_FIELDS, frame_for, report_id
from casebayes.web.cases.services.labels import MOST_OF_A_KIND
from casebayes.web.cases.shadow import require_figures
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, figures_hidden, visible_case, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest


class FlagOut(ResponseBody):
    kind: str
    date: datetime.date | None
    signal: str | None


class EstimateOut(ResponseBody):
    risk: float | None = Field(description="The chance of an incident within the horizon.")
    risk_without_override: float | None = Field(description="The model's own figure, if it is overridden.")
    risk_at_large: float | None = Field(description="While the person is held, the risk if they were not.")
    release_date: datetime.date | None
    horizon_days: int
    as_of: datetime.date
    model_version: int
    illustrative: bool = Field(description="The model's numbers have not been fitted or validated.")
    provenance: str | None = Field(
        description="That warning, or how a learned model did in its check. Show it."
    )
    states: dict[str, float]
    regimes: dict[str, float]
    flags: list[FlagOut] = Field(description="Reasons to look behind the figure. Always show them with it.")
    counted_reports: int
    last_evidence: datetime.date | None
    error: str | None = Field(description="Why there is no figure.")


class CaseOut(ResponseBody):
    id: int
    reference: str
    name: str
    aliases: list[str]
    date_of_birth: datetime.date | None
    model: str
    team: str
    owner: str = Field(description="A username.")
    status: Literal["open", "closed"]
    restricted: bool
    lawful_basis: str
    basis_fact: str
    area: str
    route: str
    case_type: str | None
    tags: list[str]
    opened_on: datetime.date
    closed_on: datetime.date | None
    review_on: datetime.date | None
    changed_at: datetime.datetime
    concern: Level | None = Field(description="The team's level of concern.")
    reasons: list[ReasonOut] = Field(description="Why the case needs attention, most urgent first.")
    estimate: EstimateOut | None = Field(
        description="Today's, or for a closed case that at closure. Shadow mode hides it from caseworkers."
    )


class NewCase(RequestBody):
    reference: Text = Field(description="Your unit's name for the case. Each is used once.")
    name: Text
    model: Text
    lawful_basis: Text
    basis_fact: Text = Field(description="The verifiable fact behind the lawful basis.")
    aliases: list[Text] = Field([], max_length=100)
    date_of_birth: Day | None = None
    team: Text | None = Field(None, description="Needed only if you are in more than one.")
    owner: Text | None = Field(None, description="A username; by default your own.")
    area: Text = ""
    route: Text = ""
    case_type: Text | None = Field(None, description="One of the unit's case types.")
    tags: list[LabelName] = Field([], max_length=MOST_OF_A_KIND, description="Any of the unit's tags.")
    restricted: bool = False
    opened_on: Day | None = Field(None, description="By default, today.")
    review_on: Day | None = None


class CaseFilter(Paging):
    status: Literal["open", "closed"] | None = None
    concern: Level | None = None
    case_type: Text | None = None
    tag: Text | None = None
    reference: Text | None = Field(None, description="A whole reference.")
    name: Text | None = Field(None, max_length=200, description="Part of a name or alias.")


class Dates(BaseModel):
    known_on: Day | None = Field(None, description="Explain the case as it was known on this past date.")


class ExportFilter(BaseModel):
    model: Text | None = Field(None, description="Needed only if your cases are under more than one.")
    format: Literal["csv", "parquet", "jsonl"] = "csv"


class ModelOut(ResponseBody):
    name: str
    version: int
    definition: dict[str, Any] = Field(description="The model file's keys, with its signals and grades.")


@operation("GET", "/cases", CASE_READERS, Page[CaseOut])
def list_cases(request: SignedInRequest, query: Query[CaseFilter]) -> dict[str, Any]:
    """The cases that you may see, oldest first."""
    cases = visible_cases(request.user)
    if query.status:
        cases = cases.filter(status=query.status)
    if query.concern:
        cases = cases.filter(concern=Concern[query.concern.upper()])
    if query.case_type:
        cases = cases.filter(case_type=type_named(query.case_type))
    if query.tag:
        cases = cases.filter(tags__in=tags_named([query.tag]))
    if query.reference is not None:
        cases = cases.filter(reference_key=reference_key(query.reference))
    if name := fold_name(query.name or ""):
        aliased = Alias.objects.filter(folded_name__contains=name).values("subject")
        cases = cases.filter(Q(subject__folded_name__contains=name) | Q(subject__in=aliased))
    found = page(
        request, cases.only("pk"), query, lambda some: _shown(request.user, [case.pk for case in some])
    )
    record(request.user, "api.list_cases", [case.id for case in found["items"]], searched=bool(name))
    return found


@operation("POST", "/cases", CASEWORKERS, CaseOut, 201)
def open_case(request: SignedInRequest, body: NewCase) -> CaseOut:
    """Open a case on a recorded lawful basis. A reference in use is refused, so a repeat opens nothing."""
    user = request.user
    owner = user_named("owner", body.owner, "No case was opened:") if body.owner else user
    new = opening.CaseToOpen(
        **body.model_dump(exclude={"model", "team", "owner", "case_type", "tags"}, exclude_none=True),
        model=named("model", body.model, usable_models()),
        team=named("team", body.team, user.teams.all()),
        owner=owner,
        case_type=type_named(body.case_type),
        tags=tags_named(body.tags),
    )
    return _described(user, Case.objects.filter(pk=opening.open_case(user, new).pk))[0]


@operation("GET", "/cases/{int:case_id}", CASE_READERS, CaseOut)
def read_case(request: SignedInRequest, case_id: int) -> CaseOut:
    """One case, with its estimate."""
    return _shown(request.user, [logged_case(request, case_id).pk])[0]


@operation("GET", "/cases/{int:case_id}/explanation", CASE_READERS, dict[str, Any])
def explain_case(request: SignedInRequest, case_id: int, query: Query[Dates]) -> dict[str, Any]:
    """What the explain command gives as JSON, with each report's id in place of its row."""
    case = visible_case(request.user, case_id)
    require_figures(request.user)
    record(request.user, "case.explain", case, known_on=query.known_on)
    assessed = assess_case(case, query.known_on)
    explanation = assessed.explain().to_dict()
    for report in explanation["reports"]:
        report["id"] = report_id(assessed.frame, report.pop("row"))
    return explanation | {"model_version": assessed.version.number}


_FILES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "jsonl": "application/jsonl"}


@operation(
    "GET",
    "/export",
    CASE_READERS,
    None,
    responses={200: {"content": {kind: {} for kind in _FILES.values()}}},
)
def export_reports(request: SignedInRequest, query: Query[ExportFilter]) -> HttpResponse:
    """The rows of your cases under one model, as a file that the assess command reads."""
    cases = visible_cases(request.user)
    if query.model or cases.exists():
        models = usable_models() if query.model else usable_models().filter(pk__in=cases.values("model"))
        cases = cases.filter(model=named("model", query.model, models))
    references = dict(cases.values_list("pk", "reference"))
    data = table_bytes(frame_for(references, fields=EXPORTED_FIELDS), query.format)
    record(request.user, "report.export", list(references))
    disposition = {"Content-Disposition": f'attachment; filename="reports.{query.format}"'}
    return HttpResponse(data, content_type=_FILES[query.format], headers=disposition)


@operation("GET", "/models", CASE_READERS, Page[ModelOut])
def list_models(request: SignedInRequest) -> dict[str, Any]:
    """The live version of each model that a case can be opened under."""
    items = [
        ModelOut(name=version.model.name, version=version.number, definition=version.definition.to_dict())
        for version in map(live_version, usable_models())
    ]
    return only_page(items)


def _shown(user: User, ids: list[int]) -> list[CaseOut]:
    cases = Case.objects.filter(pk__in=ids).order_by("pk")
    estimates.refresh(cases)
    return _described(user, cases)


def _described(user: User, cases: QuerySet[Case]) -> list[CaseOut]:
    full = cases.select_related("subject", "estimate", "owner", "team", "model", "case_type")
    found = list(full.prefetch_related("subject__aliases", "tags", "estimate__version"))
    reasons, hidden = reasons_for(user, [case.pk for case in found]), figures_hidden(user)
    return [
        CaseOut.model_validate(
            vars(case)
            | vars(CaseLabels.of(case))
            | {
                "name": case.subject.name,
                "aliases": [alias.name for alias in case.subject.aliases.all()],
                "date_of_birth": case.subject.date_of_birth,
                "model": case.model.name,
                "team": case.team.name,
                "owner": case.owner.username,
                "concern": level_name(case.concern),
                "reasons": list(map(ReasonOut.of, reasons[case.pk])),
                "estimate": _figures(case.estimate, case.estimate.version)
                if case.estimate and not hidden
                else None,
            }
        )
        for case in found
    ]


def _figures(estimate: Estimate, version: ModelVersion) -> dict[str, Any]:
    return vars(estimate) | {
        "horizon_days": estimate.horizon,
        "model_version": version.number,
        "illustrative": version.definition.illustrative,
        "provenance": provenance_text(version.definition),
        "states": dict(estimate.states),
        "regimes": dict(estimate.regimes),
        "flags": estimate.raised_flags,
        "error": estimate.error or None,
    }
