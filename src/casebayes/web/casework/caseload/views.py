from dataclasses import dataclass

from django.conf import settings
from django.http import HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import redirect, render

from casebayes.web.cases.attention import ReasonKind, kinds_for
from casebayes.web.cases.attention.reason import tone_of
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh, refresh_some
from casebayes.web.casework.caseload.export import FORMATS, export, file_name
from casebayes.web.casework.caseload.listing import CaseRow, FilterForm, provenance_of, rows_for
from casebayes.web.casework.caseload.sparklines import WEEKS, sparklines
from casebayes.web.casework.caseload.tasks import export_cases
from casebayes.web.core.access import visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.paging import page_of

EXPORTED_WHILE_WAITING = 500


@dataclass(frozen=True)
class _TaggedRow(CaseRow):
    kinds: list[ReasonKind]

    @property
    def tags(self) -> list[tuple[str, str]]:
        return [(str(kind.label), tone_of(kind)) for kind in self.kinds]


def case_list(request: SignedInRequest) -> HttpResponse:
    filters = FilterForm(request.user, request.GET)
    waiting = refresh_some(visible_cases(request.user))
    found, sort = filters.ordered(request)
    page = page_of(request, found)
    ids = list(page)
    if waiting:
        refresh(Case.objects.filter(pk__in=ids))
    kinds, figures = kinds_for(request.user, ids), not filters.figures_hidden
    rows = [_TaggedRow(row.case, row.result, kinds.get(row.case.pk, [])) for row in rows_for(ids)]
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
    ids = list(filters.ordered(request, whole=True)[0])
    if len(ids) > EXPORTED_WHILE_WAITING:
        return redirect(enqueue(request.user, export_cases, "Export cases", case_ids=ids, format=format))
    data = export(request.user, ids, format)
    return download(data, file_name(format))
