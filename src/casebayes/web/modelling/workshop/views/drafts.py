"""A draft as a whole: starting it, its file, its history, and submitting it."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from casebayes.errors import Fault
from casebayes.validation.describe import describe_model, diff_models
from casebayes.web.catalogue.models import CaseModel, ModelVersion
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site import downloads
from casebayes.web.core.site.forms import errors_shown_on, number_in, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.modelling.workshop import drafts, tasks
from casebayes.web.modelling.workshop.cautions import warnings_about
from casebayes.web.modelling.workshop.elicitation.partial_model import fault_in_words, lies_under
from casebayes.web.modelling.workshop.elicitation.questions import SECTIONS
from casebayes.web.modelling.workshop.forms import FileForm, NewModelForm, SubmitForm
from casebayes.web.modelling.workshop.models import Draft
from casebayes.web.modelling.workshop.version_status import live_or_none
from casebayes.web.modelling.workshop.views.editor import DraftRequest, questions_url


def new_model(request: SignedInRequest) -> HttpResponse:
    form = NewModelForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(drafts.start(request.user, form.cleaned_data["name"], *form.origin()))
    return render(request, "workshop/new_model.html", {"form": form})


def draft_from(request: SignedInRequest, version_id: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=version_id)
    summary = f"Started from version {version.number}"
    return redirect(drafts.start(request.user, version.model.name, version.text, summary, version))


def overview(request: SignedInRequest, draft_id: int) -> HttpResponse:
    editing = DraftRequest(request, draft_id)
    namesake = drafts.namesake_of(editing.draft)
    form = SubmitForm(posted(request), namesake)
    if form.is_valid():
        with errors_shown_on(form):
            version = drafts.submit(request.user, editing.base, **form.cleaned_data)
            enqueue(request.user, tasks.check_version, "Checks for a model card", version_id=version.pk)
            messages.success(request, "Submitted. A second person must approve it before it goes live.")
            return redirect("workshop:version", version.pk)
    editing.catch_up()
    known = None if namesake else CaseModel.objects.filter(name=editing.draft.name).first()
    live, model = known and live_or_none(known), editing.partial.model
    return editing.page(
        "draft",
        form=form,
        live=live,
        warnings=warnings_about(model) if model else [],
        graph=editing.partial.graph(editing.show_dropout),
        faults=[_to_do(editing, fault) for fault in sorted(editing.partial.faults, key=_tab_order)],
        changes=diff_models(live.definition, model, settings.HORIZON_DAYS).to_document()
        if live and model
        else None,
    )


def _tab_order(fault: Fault) -> list[bool]:
    return [not lies_under(fault, (key,)) for key in SECTIONS]


def _to_do(editing: DraftRequest, fault: Fault) -> tuple[str, str, str]:
    """Where a fault can be put right, what that page is called, and the fault."""
    draft, partial = editing.draft, editing.partial
    for key, section in SECTIONS.items():
        if lies_under(fault, (key,)):
            for name in partial.table(key) if section.part else ():
                if lies_under(fault, (key, name)):
                    return questions_url(draft, key, name), partial.label(key, name), fault_in_words(fault)
            return questions_url(draft, key), section.title, fault_in_words(fault)
    return reverse("workshop:file", args=[draft.pk]), fault.where, fault_in_words(fault)


def statements(request: SignedInRequest, draft_id: int) -> HttpResponse:
    editing = DraftRequest(request, draft_id)
    model = editing.partial.model
    return editing.page(
        "draft_statements", content=model and describe_model(model, settings.HORIZON_DAYS).to_document()
    )


def file(request: SignedInRequest, draft_id: int) -> HttpResponse:
    editing = DraftRequest(request, draft_id)
    form = FileForm(posted(request), request.FILES or None, initial={"text": editing.base.text})
    if form.is_valid():
        uploaded, typed = form.cleaned_data["file"], form.cleaned_data["text"]
        if editing.save(form, uploaded or typed, "Uploaded a file" if uploaded else "Edited the file"):
            messages.success(request, "Saved.")
            return redirect("workshop:file", draft_id)
    return editing.page("file", form=form)


def download(request: SignedInRequest, draft_id: int) -> FileResponse:
    draft, wanted = get_object_or_404(Draft, pk=draft_id), number_in(request.GET, "revision")
    record(request.user, "model.download", draft=draft)
    revision = get_object_or_404(draft.revisions, number=wanted) if wanted else draft.latest()
    return downloads.download(revision.text.encode(), downloads.file_name(f"{draft.name} draft", "toml"))


def history(request: SignedInRequest, draft_id: int) -> HttpResponse:
    editing, form = DraftRequest(request, draft_id), forms.Form(posted(request))
    if form.is_valid():
        old = get_object_or_404(editing.draft.revisions, number=number_in(request.POST, "restore") or 0)
        if editing.save(form, old.text, f"Went back to save {old.number}"):
            messages.success(request, f"Went back to save {old.number}. The later ones are still here.")
            return redirect("workshop:history", draft_id)
    saves = editing.draft.revisions.select_related("user").defer("text").order_by("-number")
    return editing.page("history", form=form, page=page_of(request, saves))


def put_away(request: SignedInRequest, draft_id: int) -> HttpResponse:
    drafts.put_away(request.user, get_object_or_404(Draft, pk=draft_id))
    messages.success(request, "The draft is off the list. Edit it to bring it back.")
    return redirect("workshop:draft", draft_id)
