from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from casebayes.web.core.auditlog import chain
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.search import search
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.governance.oversight import person_export, person_search
from casebayes.web.governance.oversight.advice_uptake import count_uptake
from casebayes.web.governance.oversight.forms import LogForm, PeriodForm, PersonSearchForm
from casebayes.web.governance.oversight.log_rows import log_rows
from casebayes.web.governance.retention.mentions import mention_rows


def log(request: SignedInRequest) -> HttpResponse:
    form, entries = LogForm(request.GET), Entry.objects.none()
    if form.is_valid():
        user, case, action, since, until = (form.cleaned_data[name] for name in form.fields)
        entries = search(user and user.username, case, action.lower(), since, until)
        chain.record(request.user, "log.search", account=user, about=case, since=since, until=until)
    page = page_of(request, entries.prefetch_related("user").order_by("-number"))
    return render(request, "oversight/log.html", {"form": form, "page": page, "rows": log_rows(list(page))})


def integrity(request: SignedInRequest) -> HttpResponse:
    verdict = None
    if request.method == "POST":
        verdict = chain.verify(request.POST.get("digest", "").strip().lower())
        chain.record(request.user, "log.verify", intact=not verdict.fault)
    return render(request, "oversight/integrity.html", {"verdict": verdict})


def people(request: SignedInRequest) -> HttpResponse:
    # Posted, so that the name stays out of the browser's history and a proxy's log.
    form, found, mentions = PersonSearchForm(posted(request)), None, []
    if form.is_valid():
        found = person_search.find(form.cleaned_data["name"])
        mentions = [] if found else person_search.mentioned(form.cleaned_data["name"])
        shown = {case.pk for each in found for case in each.cases}
        chain.record(
            request.user, "person.search", sorted(shown.union(*(each.case_ids for each in mentions)))
        )
    context = {
        "form": form,
        "found": found,
        "most": person_search.MOST_FOUND,
        "mentions": mention_rows(mentions),
    }
    return render(request, "oversight/people.html", context)


def export_person(request: SignedInRequest, kind: str, record_id: int) -> FileResponse:
    if kind not in person_search.KINDS:
        raise Http404
    data = person_export.export(request.user, get_object_or_404(person_search.KINDS[kind], pk=record_id))
    return download(data, f"{kind}-{record_id}.zip")


def advice(request: SignedInRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    counted = count_uptake(request.user, **form.cleaned_data) if form.is_valid() else None
    return render(request, "oversight/advice.html", {"form": form, "uptake": counted})
