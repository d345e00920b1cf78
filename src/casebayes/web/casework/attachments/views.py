from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from casebayes.web.cases.models import Case
from casebayes.web.casework.attachments import services
from casebayes.web.casework.attachments.models import Holder, holder_field
from casebayes.web.casework.casefile.views.pages import done, saved, show
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.extraction.stored import with_outcomes
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted
from casebayes.web.core.site.paging import page_of


class AttachmentForm(forms.Form):
    file = forms.FileField(help_text=f"Of any kind, up to {services.MOST_MEGABYTES} MB.", max_length=200)


def file_list(request: SignedInRequest, case: Case) -> HttpResponse:
    attachments = with_outcomes(case.attachments.select_related("author", "report", "note", "document"))
    page = page_of(request, attachments.order_by("-pk"))
    files = [(each, services.may_remove(request.user, each)) for each in page]
    model = live_version(case.model_id).definition
    return show(request, case, "attachments/list.html", page=page, files=files, model=model)


def attach_to_report(request: SignedInRequest, case: Case, report_id: int) -> HttpResponse:
    return _attach(request, case, get_object_or_404(case.reports, pk=report_id))


def attach_to_note(request: SignedInRequest, case: Case, note_id: int) -> HttpResponse:
    return _attach(request, case, get_object_or_404(case.notes, pk=note_id))


def attach_to_document(request: SignedInRequest, case: Case, document_id: int) -> HttpResponse:
    return _attach(request, case, get_object_or_404(case.documents, pk=document_id))


def download(request: SignedInRequest, case: Case, file_id: int) -> HttpResponse:
    return services.download(request.user, get_object_or_404(case.attachments, pk=file_id))


def remove(request: SignedInRequest, case: Case, file_id: int) -> HttpResponse:
    attachment = get_object_or_404(case.attachments, pk=file_id)
    form = forms.Form(posted(request))
    if saved(form, lambda: services.remove(request.user, attachment)):
        return done(request, case, "The file was deleted.", "attachments:list")
    return show(request, case, "attachments/remove.html", form=form, attachment=attachment)


def _attach(request: SignedInRequest, case: Case, holder: Holder) -> HttpResponse:
    def save(file: "UploadedFile[Any]") -> None:
        services.require_size(file.size or 0)
        services.attach(request.user, holder, file.name or "", file.read())

    form = AttachmentForm(request.POST, request.FILES) if request.method == "POST" else AttachmentForm()
    if saved(form, save):
        return done(request, case, "The file is attached.", "attachments:list")
    on = {holder_field(holder): holder}
    model = live_version(case.model_id).definition
    return show(request, case, "attachments/attach.html", form=form, model=model, **on)
