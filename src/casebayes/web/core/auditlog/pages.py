"""One log entry for a page whose parts each show some cases."""

from collections.abc import Iterable, Mapping

from django.http import HttpResponse
from django.shortcuts import render
from django.template import Context

from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest


def render_logged(
    request: SignedInRequest,
    template: str,
    context: Mapping[str, object],
    action: str,
    shown: Iterable[int] = (),
) -> HttpResponse:
    """Draw a page, and log the cases ``shown`` together with those that its tags note."""
    cases = set(shown)
    response = render(request, template, {**context, "cases_shown": cases})
    record(request.user, action, sorted(cases))
    return response


def note_shown(context: Context, case_ids: Iterable[int]) -> None:
    """For a tag. It fails on a page that is not drawn by ``render_logged``, so no reading goes unlogged."""
    context["cases_shown"].update(case_ids)
