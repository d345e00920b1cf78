import os
import shutil

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from casebayes.web.core import environment
from casebayes.web.core.auditlog.models import Head
from casebayes.web.core.database import writing
from casebayes.web.core.site.models import Submission

_LEAST_FREE_BYTES = 32 * 2**20
_PROBE_BYTES = 2 * 2**20


def health(request: HttpRequest) -> JsonResponse:
    """Whether this server could store a report now."""
    fault = _fault()
    return JsonResponse({"status": fault or "ok"}, status=503 if fault else 200)


def _fault() -> str | None:
    try:
        Head.objects.exists()
    except Error:
        return "no database"
    if shutil.disk_usage(environment.home()).free < _LEAST_FREE_BYTES:
        return "disk full"
    if environment.failed_write_file().exists():
        probe = Submission(digest="health", sealed_response=os.urandom(_PROBE_BYTES))
        try:
            for step in (probe.save, probe.delete):
                with writing(patience=1):
                    step()
        except Error:
            return "cannot write"
        environment.failed_write_file().unlink(missing_ok=True)
    return None


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    response = render(request, "form_expired.html", status=403)
    vars(response)["form_expired"] = True  # A form that keeps a draft is then given back.
    return response
