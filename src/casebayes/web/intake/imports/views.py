from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.cases.services.batches import standing_reports
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site import downloads
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.intake.imports import services
from casebayes.web.intake.imports.cleanup import end
from casebayes.web.intake.imports.forms import (
    ImportFileForm,
    ImportOptionsForm,
    ReplacementFileForm,
    UndoImportForm,
    column_label,
)
from casebayes.web.intake.imports.mappings import mappings_of
from casebayes.web.intake.imports.models import AT_WORK, ENDED, KEPT_UNTOUCHED, Import
from casebayes.web.intake.imports.undo import undo_import, waiting_reports

_HOURS_KEPT = KEPT_UNTOUCHED.seconds // 3600


def start(request: SignedInRequest) -> HttpResponse:
    form = ImportFileForm(request.user, posted(request), request.FILES if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            kind = Import.Kind(form.cleaned_data.get("kind", Import.Kind.REPORTS))
            return redirect(services.send(request.user, kind, form.cleaned_data["file"].read()))
    recent = request.user.imports.defer("findings", "choices").order_by("-pk")[:20]
    return render(
        request,
        "imports/start.html",
        {
            "form": form,
            "recent": recent,
            "mappings": mappings_of(request.user).select_related("team").defer("text"),
        },
    )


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
        if "confirm" in request.POST and not form.changes_reading():
            services.confirm(sent, form.cleaned_data.get("save_as", ""))
        else:
            services.choose(sent, form.choices())
        return redirect(sent)
    record(request.user, "import.read", upload=sent)
    found = sent.findings.get("found", {})
    read_as = {heading: column_label(name) for name, heading in found.items()}
    read_as |= dict.fromkeys(sent.findings.get("signal_headings", []), "Signal")
    context = {
        "sent": sent,
        "form": form,
        "mended": mended,
        "headings": [(heading, read_as.get(heading)) for heading in sent.findings.get("headings", [])],
        "faults": [
            (row, found.get(column) or column_label(column), problem)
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


def undo(request: SignedInRequest, import_id: int) -> HttpResponse:
    sent = _own(request, import_id)
    if sent.state != Import.State.DONE or not sent.batch_id:
        return redirect(sent)
    form = UndoImportForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            undo_import(sent, form.cleaned_data["reason"])
            return redirect(sent)
    counts = standing_reports(sent.batch_id).aggregate(
        reports=Count("pk"), cases=Count("case", distinct=True)
    )
    context = {"sent": sent, "form": form, "waiting": waiting_reports(sent).count(), **counts}
    return render(request, "imports/undo.html", context)


def download_mapping(request: SignedInRequest, mapping_id: int) -> HttpResponseBase:
    mapping = get_object_or_404(mappings_of(request.user), pk=mapping_id)
    record(request.user, "import.download_mapping", mapping=mapping)
    return downloads.download(mapping.text.encode(), downloads.file_name(mapping.name, "toml"))


def delete_mapping(request: SignedInRequest, mapping_id: int) -> HttpResponse:
    with writing():
        mapping = get_object_or_404(mappings_of(request.user), pk=mapping_id)
        record(request.user, "import.delete_mapping", mapping=mapping)
        mapping.delete()
    messages.success(request, f"The mapping “{mapping.name}” is deleted.")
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
