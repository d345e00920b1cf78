from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from casebayes.errors import first_few
from casebayes.model.names import spaced
from casebayes.web.core.access import visible_cases
from casebayes.web.core.auditlog import chain
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.search import search
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.governance.oversight import person_export, person_search
from casebayes.web.governance.oversight.forms import LogForm, PeriodForm, PersonForm
from casebayes.web.governance.oversight.uptake import uptake

_LISTED = 3


def log(request: SignedInRequest) -> HttpResponse:
    form, entries = LogForm(request.GET), Entry.objects.none()
    if form.is_valid():
        user, case, action, since, until = (form.cleaned_data[name] for name in form.fields)
        entries = search(user and user.username, case, action.lower(), since, until)
        chain.record(request.user, "log.search", account=user, about=case, since=since, until=until)
    page = page_of(request, entries.prefetch_related("user").order_by("-number"))
    cases = visible_cases(request.user).filter(pk__in={pk for each in page for pk in each.case_ids[:_LISTED]})
    references = dict(cases.values_list("pk", "reference"))
    rows = [
        {
            "entry": entry,
            "cases": [(pk, references.get(pk)) for pk in entry.case_ids[:_LISTED]],
            "more": max(len(entry.case_ids) - _LISTED, 0),
            "details": _in_brief(entry.particulars),
        }
        for entry in page
    ]
    return render(request, "oversight/log.html", {"form": form, "page": page, "rows": rows})


def integrity(request: SignedInRequest) -> HttpResponse:
    verdict = None
    if request.method == "POST":
        verdict = chain.verify(request.POST.get("digest", "").strip().lower())
        chain.record(request.user, "log.verify", intact=not verdict.fault)
    return render(request, "oversight/integrity.html", {"verdict": verdict})


def people(request: SignedInRequest) -> HttpResponse:
    # Posted, so that the name stays out of the browser's history and a proxy's log.
    form, found = PersonForm(posted(request)), None
    if form.is_valid():
        found = person_search.find(form.cleaned_data["name"])
        chain.record(request.user, "person.search", [case.pk for each in found for case in each.cases])
    context = {"form": form, "found": found, "most": person_search.MOST_FOUND}
    return render(request, "oversight/people.html", context)


def export_person(request: SignedInRequest, kind: str, record_id: int) -> FileResponse:
    if kind not in person_search.KINDS:
        raise Http404
    data = person_export.export(request.user, get_object_or_404(person_search.KINDS[kind], pk=record_id))
    return download(data, f"{kind}-{record_id}.zip")


def advice(request: SignedInRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    counted = uptake(request.user, **form.cleaned_data) if form.is_valid() else None
    return render(request, "oversight/advice.html", {"form": form, "uptake": counted})


def _in_brief(details: dict[str, object]) -> str:
    def brief(value: object) -> str:
        if isinstance(value, list):
            return first_few(map(str, value), _LISTED)
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)

    said = (f"{name}: {brief(value)}" for name, value in details.items() if value not in (None, []))
    return spaced("; ".join(said))
