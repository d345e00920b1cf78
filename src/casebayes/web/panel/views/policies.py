"""Reading and editing each model's policy."""

from collections.abc import Callable
from difflib import unified_diff
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from casebayes.decision.report.policy import enquiry_terms, option_terms
from casebayes.decision.report.wording import plain_number
from casebayes.model.names import spaced
from casebayes.model.tomlfile import parse_toml
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import number_in, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.forms.policies import PolicyActionForm, PolicyFileForm, PolicyForm, SettingsForm
from casebayes.web.panel.models import PolicyVersion
from casebayes.web.panel.services.budgets import policy_budgets
from casebayes.web.panel.services.policies import (
    edit_policy,
    live_policies,
    live_policy,
    replace_policy,
    text_of,
)
from casebayes.web.panel.views.common import page

_NOUNS = {"options": "option", "enquiries": "enquiry"}


def policies(request: SignedInRequest) -> HttpResponse:
    live = live_policies()
    return page(request, "policies", "policies", rows=[(each, live.get(each.pk)) for each in usable_models()])


def policy(request: SignedInRequest, model_id: int) -> HttpResponse:
    """The live policy or, given ``?version=``, an earlier one."""
    model = _model(model_id)
    live, shown = live_policy(model), _version(request, model)
    versions = model.policies.select_related("author").defer("text").order_by("-number")
    context: dict[str, Any] = {"model": model, "shown": shown, "is_live": shown == live}
    if shown:
        terms, definition = shown.definition, live_version(model).definition
        before = text_of(model, shown.number - 1).splitlines()
        context |= {
            "budgets": [(spaced(name), plain_number(amount)) for name, amount in terms.resources.items()],
            "options": [(name, each, option_terms(each, definition)) for name, each in terms.options.items()],
            "enquiries": [(name, e, enquiry_terms(e, definition)) for name, e in terms.enquiries.items()],
            "difference": "\n".join(
                list(unified_diff(before, shown.text.splitlines(), lineterm="", n=4))[2:]
            ),
        }
    return page(request, "policy", "policies", page=page_of(request, versions, 10), **context)


def policy_file(request: SignedInRequest, model_id: int) -> HttpResponseBase:
    model = _model(model_id)
    if (version := _version(request, model)) is None:
        raise Http404
    return download(version.text.encode(), f"{model.name}.policy.{version.number}.toml")


def edit_file(request: SignedInRequest, model_id: int) -> HttpResponse:
    model = _model(model_id)
    start = _version(request, model)
    text = text_of(model, start.number if start else 0)
    form = PolicyFileForm(posted(request), request.FILES or None, text, _seen(request, model))
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_errors():
            seen = given["overruling"] or given["seen"]
            return _saved(
                request,
                replace_policy(
                    request.user,
                    model,
                    form.chosen_text(),
                    seen,
                    given["comment"],
                    despite_stoppages=given["despite_stoppages"],
                ),
            )
    return page(request, "policy_form", "policies", model=model, form=form, heading="Upload or edit the file")


def edit_settings(request: SignedInRequest, model_id: int) -> HttpResponse:
    def build(tables: dict[str, Any], seen: int) -> PolicyForm:
        return SettingsForm(posted(request), tables, seen)

    return _edit(request, _model(model_id), build, "Budgets and settings")


def edit_option(request: SignedInRequest, model_id: int) -> HttpResponse:
    return _edit_action(request, _model(model_id), "options")


def edit_enquiry(request: SignedInRequest, model_id: int) -> HttpResponse:
    return _edit_action(request, _model(model_id), "enquiries")


def _edit_action(request: SignedInRequest, model: CaseModel, kind: str) -> HttpResponse:
    name = request.GET.get("name", "")

    def build(tables: dict[str, Any], seen: int) -> PolicyForm:
        if name and name not in tables.get(kind, {}):
            raise Http404
        return PolicyActionForm(posted(request), tables, live_version(model).definition, kind, name, seen)

    noun = _NOUNS[kind]
    return _edit(request, model, build, f"{'Change' if name else 'Add'} an {noun}", removable=name and noun)


def _edit(
    request: SignedInRequest,
    model: CaseModel,
    build: Callable[[dict[str, Any], int], PolicyForm],
    heading: str,
    removable: str = "",
) -> HttpResponse:
    seen = _seen(request, model)
    form = build(parse_toml(text_of(model, seen), "The policy"), seen)
    if form.is_valid():
        given = form.cleaned_data
        with form.showing_errors():
            changes = {form.root: None} if removable and "remove" in request.POST else form.changes()
            version = edit_policy(
                request.user,
                model,
                changes,
                seen,
                given["comment"],
                given["overruling"],
                despite_stoppages=given["despite_stoppages"],
            )
            return _saved(request, version)
    return page(
        request, "policy_form", "policies", model=model, form=form, heading=heading, removable=removable
    )


def _saved(request: SignedInRequest, version: PolicyVersion) -> HttpResponse:
    messages.success(request, f"Version {version.number} of the policy is live.")
    if any(amounts[1:] for amounts in policy_budgets().values()):
        text = "The policies now give different budgets, so a team that uses several must set its own."
        messages.warning(request, text)
    return redirect("panel:policy", version.model_id)


def _model(model_id: int) -> CaseModel:
    return get_object_or_404(usable_models(), pk=model_id)


def _version(request: SignedInRequest, model: CaseModel) -> PolicyVersion | None:
    number = number_in(request.GET, "version")
    return get_object_or_404(model.policies, number=number) if number else live_policy(model)


def _seen(request: SignedInRequest, model: CaseModel) -> int:
    """The version that the form was drawn from."""
    if (number := number_in(request.POST, "seen")) is not None:
        return number
    live = live_policy(model)
    return live.number if live else 0
