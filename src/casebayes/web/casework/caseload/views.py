from django.conf import settings
from django.http import HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import redirect, render

from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh, refresh_some
from casebayes.web.casework.caseload.export import FORMATS, export, file_name
from casebayes.web.casework.caseload.listing import USUAL_SORT, FilterForm, provenance_of, rows_for
from casebayes.web.casework.caseload.sparklines import WEEKS, sparklines
from casebayes.web.casework.caseload.tasks import export_cases
from casebayes.web.core.access import visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.paging import page_of

EXPORTED_WHILE_WAITING = 500


def case_list(request: SignedInRequest) -> HttpResponse:
    filters = FilterForm(request.user, request.GET)
    waiting = refresh_some(visible_cases(request.user))
    cases, sort = filters.ordered(request)
    found = cases.values_list("pk", flat=True)
    # Searching reads every name, so it is done once: not for the count and again for the page.
    page = page_of(request, list(found) if request.GET.get("q") else found)
    ids = list(page)
    if waiting:
        refresh(Case.objects.filter(pk__in=ids))
    kinds = filters.waiting_list.kinds_on(ids) if sort == USUAL_SORT and not waiting else None
    rows, figures = rows_for(request.user, ids, kinds), not filters.figures_hidden
    lines = sparklines(rows) if figures else {}
    record(request.user, "case.search" if request.GET.get("q") else "case.list", ids)
    context = {
        "filters": filters,
        "filtered": any(request.GET.get(name) for name in filters.fields),
        "page": page,
        "sort": sort,
        "rows": [(row, lines.get(row.case.pk, "")) for row in rows],
        "waiting": waiting,
        "figures": figures,
        "provenance": provenance_of(rows) if figures else [],
        "horizon": settings.HORIZON_DAYS,
        "weeks": WEEKS,
    }
    return render(request, "caseload/list.html", context)


def export_page(request: SignedInRequest) -> HttpResponseBase:
    """The cases that the list's own query selects."""
    filters, format = FilterForm(request.user, request.GET), request.POST.get("format", "csv")
    if format not in FORMATS or not filters.is_valid():
        return HttpResponseBadRequest("The export’s format or filters are not valid.", "text/plain")
    ids = list(filters.ordered(request)[0].values_list("pk", flat=True))
    if len(ids) > EXPORTED_WHILE_WAITING:
        return redirect(enqueue(request.user, export_cases, "Export cases", case_ids=ids, format=format))
    data = export(request.user, ids, format)
    return download(data, file_name(format))
