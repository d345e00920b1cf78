"""Answers for pages about a case that was erased meanwhile, or whose stored rows cannot be read."""

from django.contrib import messages
from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.assessment import UnreadableRowsError

_MISSING_RECORD = (ObjectDoesNotExist, IntegrityError, LookupError, InputError)


def case_was_erased(request: HttpRequest, error: Exception) -> bool:
    """Whether a view failed because the case in its URL has gone since access to it was checked."""
    case_id = _case_id(request)
    return (
        bool(case_id) and isinstance(error, _MISSING_RECORD) and not Case.objects.filter(pk=case_id).exists()
    )


def _case_id(request: HttpRequest) -> int:
    return request.resolver_match.kwargs.get("case_id", 0) if request.resolver_match else 0


class CaseFailureMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if case_was_erased(request, error):
            raise Http404 from None
        if isinstance(error, UnreadableRowsError) and (case_id := _case_id(request)):
            messages.error(request, f"This case has no figure, because {error.faults[0].problem}.")
            return redirect("casework:timeline", case_id)
        return None
