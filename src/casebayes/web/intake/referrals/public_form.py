"""The referral form for staff and partners. It shows nothing that is held, and ignores who is signed in."""

import logging
import secrets
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt

from casebayes.web.core.site.forms import PastDateField, errors_shown_on, prose
from casebayes.web.intake.referrals.models import ReferralLink
from casebayes.web.intake.referrals.submission import MOST_FILES, MOST_MEGABYTES, NotTakenError, submit

logger = logging.getLogger(__name__)

_LARGEST_REQUEST = 100 * 2**20
"""Up to this size, a form with too much in its files comes back with its words."""


class _SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    """Cleans to pairs of a name and its bytes."""

    widget = _SeveralFilesInput

    def clean(self, data: "list[UploadedFile[bytes]] | None", initial: Any = None) -> list[tuple[str, bytes]]:
        files = data or []
        if len(files) > MOST_FILES:
            raise forms.ValidationError(f"You chose {len(files)} files. The most is {MOST_FILES}.")
        if sum(file.size or 0 for file in files) > MOST_MEGABYTES * 2**20:
            raise forms.ValidationError(f"These files come to more than {MOST_MEGABYTES} MB. Choose fewer.")
        for file in files:
            super().clean(file)
        return [(file.name or "", file.read()) for file in files]


class PublicReferralForm(forms.Form):
    summary = prose("What has worried you?", "What the person did or said, where and when.")
    urgency = forms.ChoiceField(
        label="Could someone be hurt in the next day or two?",
        choices=[("yes", "Yes"), ("unsure", "I am not sure"), ("no", "No")],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose one. If in doubt, choose “I am not sure”."},
    )
    at_risk = prose("Who may be at risk?", "People or places. It could be you.", required=False, longest=2000)
    name = forms.CharField(
        label="Name of the person who worries you",
        required=False,
        max_length=200,
        help_text="If you do not know it, leave this empty and describe them above.",
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )
    date_of_birth = PastDateField(label="Their date of birth", required=False)
    uploads = _FilesField(
        label="Photos, messages or other files",
        required=False,
        max_length=200,
        help_text=f"Up to {MOST_FILES} files, and {MOST_MEGABYTES} MB in all. A file can show who made it.",
    )
    referrer = forms.CharField(
        label="Your name, and how to reach you",
        required=False,
        max_length=200,
        help_text="Leave this empty to stay anonymous. The team then cannot ask you for more.",
    )
    page_id = forms.CharField(
        widget=forms.HiddenInput, required=False, max_length=32, initial=lambda: secrets.token_hex(16)
    )


# The form acts for no account, so a forged request gains nothing. It then needs no cookie and never expires.
@csrf_exempt
def refer(request: HttpRequest, token: str) -> HttpResponse:
    link = ReferralLink.objects.filter(token=token, revoked_at=None).select_related("team").first()
    if link is None:
        return _page("closed", 404)
    if request.method != "POST":
        return _page("form", link=link, form=PublicReferralForm())
    if int(request.META.get("CONTENT_LENGTH") or 0) > _LARGEST_REQUEST:
        refusal = f"The files are too large: the most is {MOST_MEGABYTES} MB. Go back and choose fewer."
        return _page("form", 413, link=link, refusal=refusal)
    form = PublicReferralForm(request.POST, request.FILES)
    again: dict[str, object] = {"link": link, "form": form, "had_files": bool(request.FILES)}
    if form.is_valid():
        said = dict(form.cleaned_data)
        page_id, files, said["urgent"] = said.pop("page_id"), said.pop("uploads"), said.pop("urgency") != "no"
        said["name"] = " ".join(said["name"].split())
        with errors_shown_on(form):
            try:
                referral, files_kept = submit(link, request.META["REMOTE_ADDR"], page_id, files, **said)
            except NotTakenError as error:
                refusal = f"{error.summary} Tell the team another way, or try again later."
                return _page("form", 429, refusal=refusal, **again)
            except Error:
                logger.exception("a referral could not be stored", extra={"request": request})
                refusal = "It could not be stored just now. Tell the team another way, or try again later."
                return _page("form", 503, refusal=refusal, **again)
            return _page("receipt", link=link, receipt=referral.receipt, files_kept=files_kept)
    return _page("form", 200, **again)


def _page(name: str, status: int = 200, **context: object) -> HttpResponse:
    """Drawn without the request, so that it is the same for everyone and touches no session."""
    page = render_to_string(f"intake/public/{name}.html", context)
    return HttpResponse(page, status=status, headers={"X-Robots-Tag": "noindex"})
