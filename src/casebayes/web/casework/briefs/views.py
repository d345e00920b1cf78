from dataclasses import fields

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.utils import timezone

from casebayes.errors import NoResultError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.briefs.services import BriefDraft, Contents, Message, draft_brief, issue
from casebayes.web.casework.drafts.pages import resumed
from casebayes.web.casework.supervision.partners import to_tell
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.confirmation import Confirmation
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import errors_shown_on, posted, prose
from casebayes.web.core.site.paging import page_of
from casebayes.web.core.site.resubmission import shown_once

_CHANGED = "The case or your choices have changed since the preview. Read it again, then issue it."
_PLACEHOLDERS = Message("the person you name", "", "Your summary goes here.", "Your request goes here.")


class BriefForm(forms.Form):
    recipient = forms.CharField(
        label="Who is it for?", max_length=300, help_text="A person and their organisation. This is recorded."
    )
    purpose = forms.CharField(label="Why do they need it?", required=False, max_length=300)
    request = prose("What do you ask them to do?", "Say what, and by when.", longest=500)
    summary = prose("What has happened?", "In your own words, with only what they may be told.", longest=1500)
    with_people = forms.BooleanField(label="Who is at risk, and the next date", required=False)
    with_figure = forms.BooleanField(label="The model’s figure", required=False)
    with_sources = forms.BooleanField(label="Sources and their grades", required=False)
    with_notes = forms.BooleanField(label="Notes, which may name sources", required=False)
    with_conditions = forms.BooleanField(label="Reports under handling conditions", required=False)
    not_drafted = ("seen",)  # A resumed form shows a fresh preview.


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
    draft, confirmation = _preview(request, case, form, request.POST or resumed(request))
    if draft and form.is_valid():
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
    named = [
        each.filter(ended_on=None).order_by("pk").values_list("pk") for each in (case.parties, case.key_dates)
    ]

    def shown() -> tuple[object, ...]:
        return contents, state.get(), timezone.localdate(), [list(each.all()) for each in named]

    confirmation = Confirmation(form, shown, _CHANGED)
    message = Message(*(given[field.name] for field in fields(Message))) if given else _PLACEHOLDERS
    try:
        return draft_brief(request.user, case, contents, message), confirmation
    except NoResultError:
        return None, confirmation
