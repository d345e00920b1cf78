"""What the operations' requests and answers have in common."""

import datetime
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, QuerySet, TextChoices
from django.http import HttpRequest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    create_model,
)

from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.web.core.dates import date_range_problem

T = TypeVar("T")
M = TypeVar("M", bound=Model)

LONGEST_PAGE = 1000


def _written_date(value: object) -> object:
    # Pydantic would take a number for seconds since 1970.
    if not isinstance(value, str) or "-" not in value[1:]:
        raise ValueError("expected a date written as YYYY-MM-DD")
    return value


def _in_range(day: datetime.date) -> datetime.date:
    if problem := date_range_problem(day):
        raise ValueError(problem)
    return day


Id = Annotated[int, Field(ge=0, lt=2**63)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Day = Annotated[datetime.date, BeforeValidator(_written_date), AfterValidator(_in_range)]


def inline_enum(choices: type[TextChoices]) -> WithJsonSchema:
    """List the choices in place, since the schema would keep only one of several enums of one name."""
    return WithJsonSchema({"type": "string", "enum": choices.values})


class RequestBody(BaseModel):
    """Base of request bodies. A misspelt key is refused, since ignoring it would lose what it held."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class ResponseBody(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class FaultOut(ResponseBody):
    where: str
    problem: str


class Problem(ResponseBody):
    detail: str
    faults: list[FaultOut]


class Paging(BaseModel):
    limit: int = Field(100, ge=1, le=LONGEST_PAGE, description="The most items to give.")
    after: Id | None = Field(None, description="The id of the last item already seen.")


class Page(ResponseBody, Generic[T]):
    items: list[T]
    count: int = Field(description="How many items there are on all the pages.")
    next: str | None = Field(description="The address of the next page, if there is one.")


@cache
def with_schema_name(shape: Any) -> Any:
    """``Page[CaseOut]`` as ``CasePage``, for the schema and the clients made from it."""
    generic = getattr(shape, "__pydantic_generic_metadata__", {})
    if generic.get("origin") is not Page:
        return shape
    return create_model(generic["args"][0].__name__.removesuffix("Out") + "Page", __base__=shape)


def named(what: str, name: str | None, choices: QuerySet[M]) -> M:
    """The choice with a name or, given none, the only one."""
    known = {str(choice): choice for choice in choices}
    matches = [each for own, each in known.items() if not name or own.casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    problem = f"there is no {what} {quote(name)}" if name else f"name a {what}"
    raise InputError("Nothing was done:", [Fault(what, f"{problem}; {suggest(name or '', known)}")])


def only_page(items: list[Any]) -> dict[str, Any]:
    return {"items": items, "count": len(items), "next": None}


def page(
    request: HttpRequest,
    rows: QuerySet[M],
    paging: Paging,
    show: Callable[[list[M]], list[T]],
    *,
    newest_first: bool = False,
) -> dict[str, Any]:
    """Page by id, so that rows added meanwhile make none repeat or go missing."""
    rest = rows.order_by("-pk" if newest_first else "pk")
    if paging.after is not None:
        rest = rest.filter(pk__lt=paging.after) if newest_first else rest.filter(pk__gt=paging.after)
    found, following = list(rest[: paging.limit + 1]), None
    if len(found) > paging.limit:
        found.pop()
        query = request.GET.copy()
        query["after"] = str(found[-1].pk)
        following = f"{request.path}?{query.urlencode()}"
    return {"items": show(found), "count": rows.count(), "next": following}
