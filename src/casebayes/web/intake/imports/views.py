from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.intake.imports import services
from casebayes.web.intake.imports.cleanup import end
from casebayes.web.intake.imports.forms import (
    ImportFileForm,
    ImportOptionsForm,
    ReplacementFileForm,
    column_label,
)
from casebayes.web.intake.imports.models import AT_WORK, ENDED, KEPT_UNTOUCHED, Import

_HOURS_KEPT = KEPT_UNTOUCHED.seconds // 3600


def start(request: SignedInRequest) -> HttpResponse:
    form = ImportFileForm(request.user, posted(request), request.FILES if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            kind = Import.Kind(form.cleaned_data.get("kind", Import.Kind.REPORTS))
            return redirect(services.send(request.user, kind, form.cleaned_data["file"].read()))
    recent = request.user.imports.defer("findings", "choices").order_by("-pk")[:20]
    return render(request, "imports/start.html", {"form": form, "recent": recent})


def review(request: SignedInRequest, import_id: int) -> HttpResponse:
    sent = _own(request, import_id)
    if sent.state in (*AT_WORK, *ENDED):
        return render(request, "imports/status.html", {"sent": sent, "hours": _HOURS_KEPT})
    is_mended = "mended" in request.POST
    mended = ReplacementFileForm(request.POST, request.FILES) if is_mended else ReplacementFileForm()
    if mended.is_valid():
        services.send_again(sent, mended.cleaned_data["file"].read())
        return redirect(sent)
    form = ImportOptionsForm(sent, None if is_mended else posted(request))
    if form.is_valid():
        # Settings that were changed since the check are never skipped over by pressing Import.
        if "confirm" in request.POST and not form.has_changed():
            services.confirm(sent)
        else:
            services.choose(sent, form.choices())
        return redirect(sent)
    record(request.user, "import.read", upload=sent)
    found = sent.findings.get("found", {})
    read_as = {heading: column_label(name) for name, heading in found.items()}
    context = {
        "sent": sent,
        "form": form,
        "mended": mended,
        "headings": [(heading, read_as.get(heading)) for heading in sent.findings.get("headings", [])],
        "faults": [
            (row, found.get(column) or column_label(column.removeprefix("column ")), problem)
            for row, column, problem in sent.findings.get("faults", [])
        ],
        "hours": _HOURS_KEPT,
    }
    return render(request, "imports/review.html", context)


def discard(request: SignedInRequest, import_id: int) -> HttpResponse:
    sent = _own(request, import_id)
    if not end(Import.objects.filter(pk=sent.pk)):
        return redirect(sent)
    messages.success(request, "The file is deleted. Nothing was imported.")
    return redirect("imports:start")


def _own(request: SignedInRequest, import_id: int) -> Import:
    sent = get_object_or_404(request.user.imports.select_related("job"), pk=import_id)
    if sent.state in AT_WORK and (not sent.job or sent.job.ended_at):
        problem = f"The work stopped, and nothing was stored. {sent.job.error if sent.job else ''}"
        with writing():
            stopped = Import.objects.filter(pk=sent.pk, job=sent.job, state=sent.state)
            stopped.update(state=Import.State.FAULTY, findings=sent.findings | {"summary": problem})
        sent.refresh_from_db()
    return sent
