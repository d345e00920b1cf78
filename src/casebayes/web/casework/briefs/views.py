from dataclasses import fields

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.utils import timezone

from casebayes.errors import NoResultError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.briefs.services import BriefDraft, Contents, draft_brief, issue
from casebayes.web.casework.supervision.partners import to_tell
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.core.site.paging import page_of
from casebayes.web.core.site.resubmission import shown_once

_CHANGED = "The case or your choices have changed since the preview. Read it again, then issue it."


class BriefForm(forms.Form):
    recipient = forms.CharField(
        label="Who is it for?", max_length=300, help_text="A person and their organisation. This is recorded."
    )
    purpose = forms.CharField(label="Why do they need it?", required=False, max_length=300)
    with_sources = forms.BooleanField(label="Sources and their grades", required=False)
    with_notes = forms.BooleanField(label="Notes, which may name sources", required=False)
    with_conditions = forms.BooleanField(label="Reports under handling conditions", required=False)
    accepted = forms.BooleanField(label="Issue it even so", required=False)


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
    }
    return render(request, "briefs/list.html", context)


def new_brief(request: SignedInRequest, case: Case) -> HttpResponseBase:
    form = BriefForm(posted(request))
    draft, confirmation = _preview(request, case, form, request.POST)
    if draft and form.is_valid():
        if draft.may_mislead and not form.cleaned_data["accepted"]:
            form.add_error(
                "accepted", "Confirm that you have seen how far this differs from the unit’s figure."
            )
        else:
            with errors_shown_on(form):
                disclosure, pdf = issue(request.user, draft, confirmation.check)
                return shown_once(download(pdf, f"brief-{disclosure.pk}.pdf"))
    return render(request, "briefs/new.html", {"case": case, "draft": draft, "form": form})


def preview(request: SignedInRequest, case: Case) -> HttpResponse:
    draft, _ = _preview(request, case, form := BriefForm(), request.GET)
    return render(request, "briefs/preview.html", {"draft": draft, "form": form})


def _preview(
    request: SignedInRequest, case: Case, form: BriefForm, ticked: QueryDict
) -> tuple[BriefDraft | None, Confirmation]:
    """The brief with the ticked contents, if its reports give a figure. The form is bound to just that."""
    record(request.user, "brief.preview", case)
    contents = Contents(*(ticked.get(field.name) == "on" for field in fields(Contents)))
    given = form.cleaned_data if form.is_valid() else {}
    state = Case.objects.filter(pk=case.pk).values_list("revision", "changed_at")
    confirmation = Confirmation(form, lambda: (contents, state.get(), timezone.localdate()), _CHANGED)
    recipient, purpose = given.get("recipient", "the person you name"), given.get("purpose", "")
    try:
        return draft_brief(request.user, case, contents, recipient, purpose), confirmation
    except NoResultError:
        return None, confirmation
