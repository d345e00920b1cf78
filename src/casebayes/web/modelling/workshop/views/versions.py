"""Models and their versions: reading, judging, going live and rolling back."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import F, OuterRef, Subquery
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.errors import InputError
from casebayes.validation.describe import describe_model, diff_models
from casebayes.web.catalogue.approval import APPROVERS, give_verdict, had_a_hand, withdraw
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.core.access import MODELLERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site import downloads
from casebayes.web.core.site.forms import errors_shown_on, number_in, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.modelling.workshop import tasks, version_status
from casebayes.web.modelling.workshop.cards import card_of
from casebayes.web.modelling.workshop.cautions import warnings_about
from casebayes.web.modelling.workshop.forms import ChecksForm, VerdictForm
from casebayes.web.modelling.workshop.models import Draft, Revision
from casebayes.web.modelling.workshop.uploads import stored_upload
from casebayes.web.modelling.workshop.version_status import live_or_none, status_of, versions

_LISTED = 100


def models(request: SignedInRequest) -> HttpResponse:
    waiting = versions().filter(was_live=False, withdrawal=None).exclude(verdict__approved=False)  # type: ignore[misc]
    context: dict[str, Any] = {
        "live": versions().filter(pk=F("live_id")).order_by("model__name")[:_LISTED],
        "waiting": [(one, status_of(one)) for one in waiting[:_LISTED]],
    }
    if MODELLERS.admits(request.user):
        last = Revision.objects.filter(draft=OuterRef("pk")).order_by("-number")
        context["drafts"] = (
            Draft.objects.filter(is_open=True)
            .annotate(at=Subquery(last.values("created_at")[:1]), by=Subquery(last.values("user__name")[:1]))
            .order_by("-at")[:_LISTED]
        )
    return render(request, "workshop/models.html", context)


def _version(version_id: int) -> ModelVersion:
    return get_object_or_404(versions(), pk=version_id)


def _page(request: SignedInRequest, template: str, version: ModelVersion, **context: Any) -> HttpResponse:
    usual = {"version": version, "status": status_of(version)}
    return render(request, f"workshop/{template}.html", usual | context)


def overview(request: SignedInRequest, version_id: int) -> HttpResponse:
    version = _version(version_id)
    now, own_work = status_of(version), had_a_hand(request.user, version)
    may_only_withdraw = own_work and now == version_status.AWAITING
    form = VerdictForm(posted(request), bool(warnings_about(version.definition)) and not may_only_withdraw)
    if form.is_bound:
        APPROVERS.require(request.user)
    if form.is_valid():
        with errors_shown_on(form):
            return _decide(request, version, form.cleaned_data["reason"])
    live = live_or_none(version.model)
    others = version.model.versions.exclude(pk=version.pk).order_by("-number")
    usual = live if live != version else version.based_on or others.filter(number__lt=version.number).first()
    against = others.filter(number=number_in(request.GET, "against") or 0).first() or usual
    return _page(
        request,
        "version",
        version,
        form=form,
        live=live,
        against=against,
        others=others.values_list("number", flat=True)[:_LISTED],
        changes=against
        and diff_models(against.definition, version.definition, settings.HORIZON_DAYS).to_document(),
        may_decide=APPROVERS.admits(request.user)
        and now not in (version_status.LIVE, version_status.SENT_BACK, version_status.WITHDRAWN),
        awaiting=now == version_status.AWAITING,
        rollback=now == version_status.REPLACED,
        overtaken=live
        and now in (version_status.AWAITING, version_status.APPROVED, version_status.OFFERED)
        and version.based_on != live,
        own_work=own_work,
        editors=version.editors.order_by("name"),
        draft=Draft.objects.filter(submitted=version).first(),
    )


def _decide(request: SignedInRequest, version: ModelVersion, reason: str) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    if action == "send-back":
        give_verdict(user, version, reason, approved=False)
        messages.success(request, "Sent back. Its draft can be changed and submitted again.")
        return redirect("workshop:version", version.pk)
    if action == "withdraw":
        withdraw(user, version, reason)
        messages.success(request, "Withdrawn. It will never go live.")
        return redirect("workshop:version", version.pk)
    with writing():
        if action == "approve":
            give_verdict(user, version, reason, approved=True)
        elif action != "go-live":
            raise InputError("Choose what to do with this version.")
        version.require_cleared()
        return redirect(
            enqueue(user, tasks.go_live, "Putting a version live", version_id=version.pk, reason=reason)
        )


def preview(request: SignedInRequest, version_id: int) -> HttpResponse:
    title = "Preview on the caseload"
    return redirect(
        enqueue(request.user, tasks.preview_version, title, version_id=_version(version_id).pk, of_cases=True)
    )


def history(request: SignedInRequest, version_id: int) -> HttpResponse:
    version = _version(version_id)
    page = page_of(request, versions().filter(model=version.model).defer("text"))
    activations = Activation.objects.filter(version__model=version.model).select_related("version", "user")
    return _page(
        request,
        "versions",
        version,
        page=page,
        rows=[(one, status_of(one)) for one in page],
        activations=activations.defer("version__text").order_by("-pk")[:_LISTED],
    )


def statements(request: SignedInRequest, version_id: int) -> HttpResponseBase:
    version = _version(version_id)
    content = describe_model(version.definition, settings.HORIZON_DAYS).to_document()
    return (
        downloads.download_pdf(content)
        if "pdf" in request.GET
        else _page(request, "statements", version, content=content)
    )


def card(request: SignedInRequest, version_id: int) -> HttpResponseBase:
    version = _version(version_id)
    if "pdf" in request.GET:
        return downloads.download_pdf(card_of(version))
    return _page(request, "card", version, content=card_of(version), form=ChecksForm(None, None))


def run_checks(request: SignedInRequest, version_id: int) -> HttpResponse:
    version, form = _version(version_id), ChecksForm(request.POST, request.FILES)
    if not form.is_valid():
        return _page(request, "card", version, content=card_of(version), form=form)
    answers = form.cleaned_data
    upload, files = stored_upload(answers.pop("file"))
    backtest = answers.pop("backtest")
    job = enqueue(
        request.user,
        tasks.check_version,
        "Checks for a model card",
        files=files,
        version_id=version.pk,
        backtest=backtest,
        of_cases=backtest,
        upload=upload,
        reading=answers,
    )
    return redirect(job)


def download(request: SignedInRequest, version_id: int) -> FileResponse:
    version = _version(version_id)
    record(request.user, "model.download", version=version)
    return downloads.download(version.text.encode(), downloads.file_name(str(version), "toml"))
