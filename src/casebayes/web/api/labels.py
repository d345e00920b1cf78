"""The unit's case types and tags, and putting them on a case."""

from collections.abc import Iterable
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Page, Paging, RequestBody, ResponseBody, Text, inline_enum, named, page
from casebayes.web.cases.models import Case, Label
from casebayes.web.cases.services import labels
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, SUPERVISORS, workable_case
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest

Kind = Annotated[Label.Kind, inline_enum(Label.Kind)]
LabelName = Annotated[Text, Field(min_length=1)]


class LabelOut(ResponseBody):
    id: int
    kind: Kind
    name: str
    retired: bool = Field(description="It stays on its cases, and cannot be given to another.")


class NewLabel(RequestBody):
    kind: Kind
    name: Text = Field(description="Never a protected trait, a proxy for one, or a person's name.")


class LabelChange(RequestBody):
    name: Text | None = None
    retired: bool | None = None


class CaseLabels(ResponseBody):
    case_type: str | None
    tags: list[str]

    @classmethod
    def of(cls, case: Case) -> "CaseLabels":
        return cls(case_type=case.case_type and case.case_type.name, tags=[t.name for t in case.tags.all()])


class Relabelling(RequestBody):
    case_type: LabelName | None = Field(None, description="Left out, it stays as it is. Null takes it off.")
    add_tags: list[LabelName] = Field([], max_length=labels.MOST_OF_A_KIND)
    remove_tags: list[LabelName] = Field([], max_length=labels.MOST_OF_A_KIND)


def type_named(name: str | None) -> Label | None:
    return named("case type", name, Label.objects.filter(kind=Label.Kind.TYPE)) if name else None


def tags_named(names: Iterable[str]) -> set[Label]:
    tags = Label.objects.filter(kind=Label.Kind.TAG)
    return {named("tag", name, tags) for name in names}


@operation("GET", "/labels", CASE_READERS, Page[LabelOut])
def list_labels(request: SignedInRequest, query: Query[Paging]) -> dict[str, Any]:
    """The unit's case types and tags. No model is ever given them."""
    return page(request, Label.objects.all(), query, lambda some: list(map(LabelOut.model_validate, some)))


@operation("POST", "/labels", SUPERVISORS, LabelOut, 201)
def add_label(request: SignedInRequest, body: NewLabel) -> Label:
    """Add a case type or a tag. A name in use is refused, so a repeat adds nothing."""
    return labels.add_label(request.user, body.kind, body.name)


@operation("POST", "/labels/{int:label_id}", SUPERVISORS, LabelOut)
def change_label(request: SignedInRequest, label_id: int, body: LabelChange) -> Label:
    """Rename a case type or a tag, retire it or bring it back."""
    return labels.change_label(request.user, get_object_or_404(Label, pk=label_id), body.name, body.retired)


@operation("POST", "/cases/{int:case_id}/labels", CASEWORKERS, CaseLabels)
def label_case(request: SignedInRequest, case_id: int, body: Relabelling) -> CaseLabels:
    """Set a case's type, and add or remove tags. Tags that you do not name stay."""
    with writing():
        case = workable_case(request.user, case_id)
        case.require_unmerged()
        held = set(case.tags.all())
        tags = (held | tags_named(body.add_tags)) - tags_named(body.remove_tags)
        case_type = type_named(body.case_type) if "case_type" in body.model_fields_set else case.case_type
        if (case_type, tags) != (case.case_type, held):
            case = edit_case(request.user, case, case.edits, case_type=case_type, tags=tags)
        return CaseLabels.of(case)
