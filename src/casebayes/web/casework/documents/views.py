import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.errors import Fault, InputError
from casebayes.model import Model
from casebayes.reporting.quantities import counted
from casebayes.web.cases.models import Case, SourceDocument
from casebayes.web.cases.services.documents import withdraw_document
from casebayes.web.casework.attachments.services import MOST_MEGABYTES, require_size
from casebayes.web.casework.casefile.forms.records import ReasonForm
from casebayes.web.casework.casefile.forms.sources import known_origins
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.services.what_if import suppose
from casebayes.web.casework.casefile.views.pages import (
    confirmed,
    done,
    problems_in,
    problems_with,
    saved,
    show,
)
from casebayes.web.casework.documents import services, uploads
from casebayes.web.casework.documents.forms import SOURCE_FIELDS, DocumentForm, FactsForm, NewDocumentForm
from casebayes.web.casework.documents.models import DocumentUpload
from casebayes.web.casework.documents.originals import parts_of
from casebayes.web.casework.documents.preview import preview_of
from casebayes.web.casework.drafts.pages import resumed
from casebayes.web.casework.supervision.partners import briefed_on
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import visible_cases
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import errors_shown_on, number_in, posted
from casebayes.web.intake.referrals.carrying import source_of


def new(request: SignedInRequest, case: Case) -> HttpResponse:
    form = NewDocumentForm(_model(case), posted(request), _ticked(request))
    if "preview" in request.POST:
        return _preview(request, case, form)
    shown = _shown_uploads(request, case, form)

    def save(text: str, **answers: Any) -> None:
        if not text and not shown:
            raise InputError(
                "Nothing was saved:", [Fault("text", "paste the document’s text, or drop its file")]
            )
        _enter(request, case, answers, text=text, uploads=shown)

    return _entry_page(
        request, case, form, save, uploads=_held(request, case, shown), megabytes=MOST_MEGABYTES
    )


def from_note(request: SignedInRequest, case: Case, note_id: int) -> HttpResponse:
    """The same page, for a referral or any other note."""
    note = get_object_or_404(services.notes_to_enter(request.user, case), pk=note_id)
    if request.method != "POST" and (entered := note.documents.filter(withdrawn=None).first()):
        return redirect("documents:document", entered.case_id, entered.pk)
    if request.method != "POST" and case.merged_into_id:
        return redirect("documents:from-note", case.merged_into_id, note.pk)
    initial = {"date": note.date, "handling": note.handling, "nature": note.nature, "origin": source_of(note)}
    form = DocumentForm(_model(case), posted(request), _ticked(request), initial)
    if "preview" in request.POST:
        return _preview(request, case, form)
    return _entry_page(
        request, case, form, lambda **answers: _enter(request, case, answers, note=note), parts=parts_of(note)
    )


def add_facts(request: SignedInRequest, case: Case, document_id: int) -> HttpResponse:
    document = get_object_or_404(case.documents, pk=document_id)
    form = FactsForm(_model(case), posted(request), _ticked(request))
    if "preview" in request.POST:
        return _preview(request, case, form, document)

    def save(facts: Any, **_: object) -> None:
        services.add_facts(request.user, document, facts)

    return _entry_page(request, case, form, save, document=document, parts=parts_of(document))


def document_page(request: SignedInRequest, case: Case, document_id: int) -> HttpResponse:
    document, snapshot = get_object_or_404(case.documents, pk=document_id), CaseSnapshot(case)
    return show(
        request,
        case,
        "documents/document.html",
        document=document,
        parts=parts_of(document),
        reports=snapshot.reports.filter(documents=document).order_by("date", "pk"),
        snapshot=snapshot,
        model=snapshot.version.definition,
    )


def withdraw(request: SignedInRequest, case: Case, document_id: int) -> HttpResponse:
    document, form = get_object_or_404(case.documents, pk=document_id), ReasonForm(posted(request))
    if confirmed(form, case, partial(withdraw_document, request.user, document)):
        return done(request, case, "The document was withdrawn, with its facts. They stay on the timeline.")
    reports, readable = list(document.sole_reports), visible_cases(request.user)
    briefs = {each.pk: each for report in reports for each in briefed_on(report).filter(case__in=readable)}
    return show(
        request,
        case,
        "documents/withdraw.html",
        form=form,
        document=document,
        reports=reports,
        spared=[report for report in document.standing_reports if report not in reports],
        briefs=list(briefs.values()),
        model=_model(case),
        supposed=suppose(case, without=[report.pk for report in reports]),
    )


def fact_fields(request: SignedInRequest, case: Case) -> HttpResponse:
    """The fields of a fact that has just been ticked or, with ``again``, a whole new line for it."""
    is_repeat = "again" in request.GET
    slot = f"{secrets.token_hex(4) if is_repeat else ''}:{request.GET.get('signal', '')}"
    form = FactsForm(_model(case), None, [slot])
    if not form.slots:  # The model has changed under the page. Saving will say so.
        return HttpResponse()
    template = f"documents/parts/{'fact' if is_repeat else 'fact_fields'}.html"
    response = render(request, template, {"case": case, "entry": form.entry(slot)})
    response["HX-Trigger-After-Settle"] = "fields-changed"
    return response


def change_files(request: SignedInRequest, case: Case) -> HttpResponse:
    """Take the files that were dropped, or remove one, and show the text of all that the page now has."""
    if (removed := number_in(request.POST, "remove")) is not None:
        uploads.drop_upload(request.user, case, removed)
    shown, problems = _take_files(request, case)
    return show(
        request, case, "documents/parts/uploads.html", uploads=_held(request, case, shown), problems=problems
    )


def _model(case: Case) -> Model:
    return live_version(case.model_id).definition


def _ticked(request: SignedInRequest) -> list[str]:
    return (request.POST if request.method == "POST" else resumed(request)).getlist("facts")


def _take_files(request: SignedInRequest, case: Case) -> tuple[list[int], list[str]]:
    """The ids of the files on the page, with those that have just come, and why any was not taken."""
    listed = [each for each in request.POST.getlist("uploads") if each.isdecimal() and len(each) < 19]
    shown, problems = list(map(int, listed[: uploads.MOST_UPLOADS])), []
    for file in request.FILES.getlist("file"):
        try:
            require_size(file.size or 0)
            shown.append(uploads.hold_upload(request.user, case, file.name or "", file.read()).pk)
        except InputError as error:
            problems += [
                f"“{file.name}” was not taken: {problem.rstrip('.')}." for problem in problems_in(error)
            ]
    return shown, problems


def _shown_uploads(request: SignedInRequest, case: Case, form: NewDocumentForm) -> list[int]:
    """A page saves only the files that it showed. A fresh one shows all that wait."""
    if not form.is_bound:
        return list(uploads.waiting_uploads(request.user, case).values_list("pk", flat=True))
    shown, problems = _take_files(request, case)
    for problem in problems:
        form.add_error("file", problem)
    return shown


def _held(request: SignedInRequest, case: Case, ids: list[int]) -> QuerySet[DocumentUpload]:
    return uploads.waiting_uploads(request.user, case).filter(pk__in=ids)


def _enter(request: SignedInRequest, case: Case, answers: dict[str, Any], **original: Any) -> None:
    source = {name: answers[name] for name in SOURCE_FIELDS}
    services.enter_document(request.user, case, facts=answers["facts"], **source, **original)


def _entry_page(
    request: SignedInRequest, case: Case, form: FactsForm, save: Callable[..., None], **context: object
) -> HttpResponse:
    if saved(form, form.faults_by_fact()(save)):
        facts = counted(len(form.slots), "fact")
        words = (
            f"The document has {facts} more."
            if "document" in context
            else f"The document was saved, with {facts}."
        )
        return done(request, case, words, "documents:new" if "another" in request.POST else "casework:case")
    origins = known_origins(case)
    return show(
        request, case, "documents/enter.html", form=form, model=form.model, origins=origins, **context
    )


def _preview(
    request: SignedInRequest, case: Case, form: FactsForm, document: SourceDocument | None = None
) -> HttpResponse:
    """The original and its source need not have been given yet."""
    form.fields.pop("text", None)
    if "origin" in form.fields:
        form.fields["origin"].required = False
    context: dict[str, Any] = {}
    if form.is_valid() and form.slots:
        document = document or SourceDocument(
            case=case, **{name: form.cleaned_data[name] for name in SOURCE_FIELDS}
        )
        with errors_shown_on(form), form.faults_by_fact():
            context = preview_of(request.user, document, form)
    problems = problems_with(form)
    return show(request, case, "documents/parts/preview.html", model=form.model, problems=problems, **context)
