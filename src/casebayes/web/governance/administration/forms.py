from typing import Any

from django import forms
from django.conf import settings

from casebayes.web.cases.models import Scheme
from casebayes.web.core.accounts.models import Role, Team
from casebayes.web.core.site.forms import SeveralField

ROLE_CHOICES = [
    (Role.ANALYST, "Analyst: works on their teams’ cases"),
    (Role.SUPERVISOR, "Supervisor: also sees restricted cases, signs off and erases"),
    (Role.MODELLER, "Modeller: builds models, from rows with no names or notes"),
    (Role.AUDITOR, "Auditor: reads every case and the log, and may do no casework"),
    (Role.ADMINISTRATOR, "Administrator: manages accounts and teams"),
]


class NewUserForm(forms.Form):
    name = forms.CharField(label="Full name", max_length=150)
    username = forms.CharField(max_length=150, help_text="Letters, digits and @ . + - _")
    email = forms.EmailField(
        label="Email address", required=False, max_length=254, help_text="Where their alerts go."
    )
    roles = forms.MultipleChoiceField(
        choices=ROLE_CHOICES,
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose all that apply. Whatever needs two people still needs two.",
        error_messages={"required": "Choose at least one role."},
    )
    teams = SeveralField(
        Team.objects.all(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="An analyst or supervisor needs a team to open and see cases.",
    )
    sign_on_id = forms.CharField(
        label="Sign-on identifier",
        max_length=255,
        required=False,
        help_text="Shown to the user when they first try single sign-on. It replaces their password.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not settings.SIGN_ON:
            del self.fields["sign_on_id"]


class UserForm(NewUserForm):
    is_active = forms.BooleanField(
        label="May sign in",
        required=False,
        help_text="Clearing this ends their password, sessions and tokens. Their records stay.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The form sends back what it showed, so only what this user changed is saved.
        for field in self.fields.values():
            field.show_hidden_initial = True


class TeamForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=100)


class SchemeForm(forms.Form):
    scheme = forms.TypedChoiceField(
        label="Which scheme does the unit use?",
        choices=Scheme.choices,
        coerce=Scheme,
        widget=forms.RadioSelect,
    )
