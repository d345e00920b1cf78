"""The page that opens a case. It shows no estimate: there is none until the basis is recorded."""

import hashlib
import secrets
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from casebayes.reporting.text import one_line
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.opening import CaseToOpen, check_cases, open_case
from casebayes.web.casework.casefile.forms.labels import label_fields
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import LONGEST_TEXT
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import DateField, errors_shown_on, posted
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.access import visible_referral
from casebayes.web.intake.referrals.forms import SubjectForm
from casebayes.web.intake.referrals.matching import Matches, find_matches
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.views import to_case

_SOMEONE_ELSE = "new"


class ModelField(forms.ModelChoiceField[CaseModel]):
    widget = forms.RadioSelect

    def label_from_instance(self, obj: CaseModel) -> str:
        purpose = one_line(live_version(obj).definition.description, 120)
        return f"{obj}: {purpose}" if purpose else str(obj)


class OpenForm(SubjectForm):
    lawful_basis = forms.CharField(
        max_length=300,
        help_text="The power or duty under which you hold this case.",
        error_messages={"required": "Give the lawful basis. No case is assessed without one."},
    )
    basis_fact = forms.CharField(
        label="The verifiable fact behind it",
        help_text="Something the person did or said, and how it can be checked. Not a trait or a hunch.",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea,
        error_messages={"required": "Give the fact that the basis rests on."},
    )
    reference = forms.CharField(max_length=60, help_text="Keep this one, or give your own.")
    model = ModelField(usable_models(), help_text="It cannot be changed later.")
    owner = forms.ModelChoiceField(User.objects.none(), empty_label=None)
    area = forms.CharField(required=False, max_length=100)
    opened_on = DateField(initial=timezone.localdate)
    review_on = DateField(label="First review", required=False)
    restricted = forms.BooleanField(
        label="Restrict this case",
        required=False,
        help_text="Only its owner, the team’s supervisors and people named on it will see it.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        owner = self.fields["owner"]
        assert isinstance(owner, forms.ModelChoiceField)
        colleagues = CASEWORKERS.users().filter(teams__in=user.teams.all())
        owner.queryset = colleagues.distinct()
        self.fields |= label_fields()


def open_page(request: SignedInRequest, referral_id: int | None = None) -> HttpResponse:
    user = request.user
    referral = None if referral_id is None else visible_referral(user, referral_id)
    form = OpenForm(user, posted(request), initial=_initial(user, referral))
    matches, asked = None, ""
    if form.is_valid():
        with errors_shown_on(form):
            data = form.cleaned_data
            check_cases(user, [CaseToOpen(**data)])
            matches = find_matches(user, [data["name"], *data["aliases"]], data["date_of_birth"], referral)
            asked = _digest(matches)
            answers = {str(case.pk): case.subject for case, _ in matches.cases} | {_SOMEONE_ELSE: None}
            # An answer counts only for the matches that were on show when it was given.
            answer = request.POST.get("same_as") if request.POST.get("asked") == asked else None
            if not matches or answer in answers:
                return _open(request, CaseToOpen(**data, subject=answers.get(answer or "")), referral)
    context = {"form": form, "referral": referral, "matches": matches, "asked": asked}
    return render(request, "caseload/open.html", context)


def _open(request: SignedInRequest, new: CaseToOpen, referral: Referral | None) -> HttpResponse:
    user = request.user
    case, unread = triage.open_from(user, referral, new) if referral else (open_case(user, new), 0)
    return to_case(request, case, "The case is open.", referral, unread)


def _digest(matches: Matches) -> str:
    shown = [[each.key for _, each in some] for some in (matches.cases, matches.referrals)]
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def _initial(user: User, referral: Referral | None) -> dict[str, Any]:
    initial = {
        "owner": user,
        "reference": f"{timezone.localdate().year}-{secrets.randbelow(10**6):06}",
        "model": Case.objects.filter(owner=user).order_by("-pk").values_list("model", flat=True).first(),
    }
    carried = ("name", "aliases", "date_of_birth", "route", "team", "reference") if referral else ()
    return initial | {name: value for name in carried if (value := getattr(referral, name))}
