"""The API object, how an operation is declared, and how every refusal is worded."""

import logging
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import InterfaceError, InternalError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from ninja import NinjaAPI, Status
from ninja.errors import AuthenticationError, HttpError, Throttled, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser
from pydantic_core import from_json

from casebayes.errors import Fault, InputError
from casebayes.tables.faults import FAULTS_KEPT
from casebayes.web.api.guard import REQUESTS_A_MINUTE, Bearer
from casebayes.web.api.shapes import Problem, with_schema_name
from casebayes.web.cases.middleware import case_was_erased
from casebayes.web.cases.shadow import FiguresHiddenError
from casebayes.web.core.access import Rule

F = TypeVar("F", bound=Callable[..., Any])
logger = logging.getLogger(__name__)

RULES: dict[str, Rule] = {}
_REFUSALS = frozenset({400, 401, 403, 404, 413, 422, 429, 503})


class StrictParser(Parser):
    """Unlike the standard library's, it refuses NaN, half characters and very deep nesting."""

    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body, allow_inf_nan=False)


class _Api(NinjaAPI):
    """Anyone may ask for the schema, and Ninja would spend a third of a second on it each time."""

    @cached_property
    def _schema(self) -> OpenAPISchema:
        return super().get_openapi_schema()

    def get_openapi_schema(self, **_: Any) -> OpenAPISchema:
        return self._schema


api = _Api(
    title="casebayes",
    version="1",
    description="Cases, reports, referrals and the audit log, under the same rules as the pages.",
    urls_namespace="api",
    docs_url=None,
    parser=StrictParser(),
)


def operation(
    method: str, path: str, rule: Rule, answer: Any, status: int = 200, **extra: Any
) -> Callable[[F], F]:
    """Declare an operation for the roles in ``rule``. It is named after its function."""

    def register(view: F) -> F:
        name = view.__name__.replace("_", "-")
        RULES[name] = rule

        @wraps(view)
        def answering(*arguments: Any, **named: Any) -> Any:
            result = view(*arguments, **named)
            return result if isinstance(result, HttpResponseBase | Status) else Status(status, result)

        api.api_operation(
            [method],
            path,
            auth=Bearer(rule),
            response={status: with_schema_name(answer), _REFUSALS: Problem},
            url_name=name,
            operation_id=view.__name__,
            summary=name.replace("-", " ").capitalize(),
            openapi_extra={"x-roles": sorted(role.value for role in rule.roles), **extra},
        )(answering)
        return view

    return register


@api.exception_handler(Exception)
def refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if case_was_erased(request, error):
        error = Http404()
    match error:
        case AuthenticationError():
            challenge = {"WWW-Authenticate": "Bearer"}
            return _problem(401, "Send a live token, as 'Authorization: Bearer TOKEN'.", headers=challenge)
        case FiguresHiddenError():
            return _problem(403, str(error))
        case PermissionDenied():
            return _problem(403, "Your role may not do this.")
        case Http404():
            return _problem(404, "There is no such thing, or you may not see it.")
        case RequestDataTooBig():
            return _problem(413, f"A request may hold {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")
        case Throttled():
            detail = f"You may make {REQUESTS_A_MINUTE:,} requests a minute."
            return _problem(429, detail, headers={"Retry-After": str(error.wait)})
        case HttpError():
            return _problem(400, f"The body is not JSON: {error.__cause__}")
        case ValidationError():
            faults = [Fault(_place(each["loc"]), each["msg"]) for each in error.errors[:FAULTS_KEPT]]
            return _problem(422, "The request is not as expected.", *faults)
        case InputError():
            return _problem(422, error.summary.removesuffix(":"), *error.faults)
        case OperationalError() | InterfaceError() | InternalError():  # The last is a limit on files.
            logger.error("the database did not answer", exc_info=error, extra={"request": request})
            return _problem(503, "The database is out of reach or full. Send the request again later.")
    raise error


for _kind in (Http404, HttpError, ValidationError):  # Ninja has handlers of its own for these.
    api.add_exception_handler(_kind, refuse)


def _problem(status: int, detail: str, *faults: Fault, headers: dict[str, str] | None = None) -> HttpResponse:
    listed = [{"where": fault.where, "problem": fault.problem} for fault in faults]
    return JsonResponse({"detail": detail, "faults": listed}, status=status, headers=headers)


def _place(location: tuple[str | int, ...]) -> str:
    """``("body", "body", "items", 0, "date")`` as the services would put it: ``row 1, date``."""
    parts = [part for part in location[1:] if part not in ("body", "query", "items")]
    return ", ".join(f"row {part + 1}" if isinstance(part, int) else part for part in parts) or "body"
