from dataclasses import fields
from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render

from casebayes.errors import NoResultError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.briefs.services import Contents, Draft, draft_brief, issue
from casebayes.web.casework.supervision.partners import to_tell
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of


class BriefForm(forms.Form):
    recipient = forms.CharField(
        label="Who is it for?", max_length=300, help_text="A person and their organisation. This is recorded."
    )
    purpose = forms.CharField(label="Why do they need it?", required=False, max_length=300)
    with_sources = forms.BooleanField(label="Sources and their grades", required=False)
    with_notes = forms.BooleanField(label="Notes, which may name sources", required=False)
    with_conditions = forms.BooleanField(label="Reports under handling conditions", required=False)
    accepted = forms.BooleanField(label="Issue it even so", required=False)
    seen = forms.CharField(widget=forms.HiddenInput, required=False)


def briefs_given(request: SignedInRequest, case: Case) -> HttpResponse:
    record(request.user, "brief.read", case)
    reports = ~Q(reports__signal__in=SPELL_SIGNALS)
    given = case.disclosures.select_related("author").annotate(
        rested_on=Count("reports", filter=reports),
        since_withdrawn=Count("reports", filter=reports & Q(reports__withdrawn__isnull=False)),
    )
    context = {
        "case": case,
        "disclosures": page_of(request, given.order_by("-pk")),
        "untold": {each.disclosure.pk for each in to_tell(Case.objects.filter(pk=case.pk))},
        "may_issue": CASEWORKERS.admits(request.user),
    }
    return render(request, "briefs/list.html", context)


def new_brief(request: SignedInRequest, case: Case) -> HttpResponseBase:
    form = BriefForm(posted(request))
    given = form.cleaned_data if form.is_valid() else {}
    context = _drafted(request, case, request.POST, given)
    if given and (draft := context.get("draft")):
        if given["seen"] not in ("", context["seen"]):
            form.add_error(None, "The case has changed since the preview. Read it again, then issue it.")
        elif draft.may_mislead and not given["accepted"]:
            form.add_error(
                "accepted", "Confirm that you have seen how far this differs from the unit’s figure."
            )
        else:
            with errors_shown_on(form):
                disclosure, pdf = issue(request.user, draft)
                return download(pdf, f"brief-{disclosure.pk}.pdf")
    return render(request, "briefs/new.html", {**context, "form": form})


def preview(request: SignedInRequest, case: Case) -> HttpResponse:
    context = _drafted(request, case, request.GET, {})
    return render(request, "briefs/preview.html", {**context, "form": BriefForm()})


def _drafted(
    request: SignedInRequest, case: Case, ticked: QueryDict, given: dict[str, Any]
) -> dict[str, Any]:
    record(request.user, "brief.preview", case)
    contents = Contents(*(ticked.get(field.name) == "on" for field in fields(Contents)))
    context: dict[str, Draft | Case | str] = {"case": case, "seen": case.changed_at.isoformat()}
    try:
        recipient = given.get("recipient", "the person you name")
        context["draft"] = draft_brief(request.user, case, contents, recipient, given.get("purpose", ""))
    except NoResultError:
        context["no_result"] = (
            "These reports cannot all be true under the model, so there is no figure to share."
        )
    return context
