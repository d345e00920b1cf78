"""Long lists, a page at a time, in the order that the user chose."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import F, Model, QuerySet
from django.http import HttpRequest

M = TypeVar("M", bound=Model)
T = TypeVar("T")


def page_of(request: HttpRequest, items: QuerySet[Any, T] | Sequence[T], size: int = 50) -> Page[T]:
    """The page that ``?page=`` asks for, or the nearest that exists."""
    return Paginator(items, size).get_page(request.GET.get("page"))


def sorted_by(
    request: HttpRequest, items: QuerySet[M], fields: Mapping[str, str], default: str
) -> tuple[QuerySet[M], str]:
    """Order by ``?sort=KEY`` or ``-KEY``, where ``fields`` maps keys to fields. Also returns the key used."""
    sort = request.GET.get("sort", default)
    if sort.removeprefix("-") not in fields:
        sort = default
    field = F(fields[sort.removeprefix("-")])
    order = field.desc(nulls_last=True) if sort.startswith("-") else field.asc(nulls_last=True)
    return items.order_by(order, "pk"), sort
