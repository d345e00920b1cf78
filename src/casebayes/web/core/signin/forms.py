from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.utils.crypto import constant_time_compare

from casebayes.web.core.accounts.models import User
from casebayes.web.core.signin import first_run

PASSWORD_HINT = "At least 12 characters. Three or four unrelated words make a good one."


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "The username or password is not right.",
    }


class PasswordForm(auth_forms.PasswordChangeForm):
    new_password1, new_password2 = auth_forms.SetPasswordMixin.create_password_fields(
        "New password", "New password again"
    )
    new_password1.help_text, new_password2.help_text = PASSWORD_HINT, ""


def _code_field(label: str, hint: str = "", **attributes: object) -> forms.CharField:
    widget = forms.TextInput(
        {"autocomplete": "one-time-code", "spellcheck": "false", "size": 20, **attributes}
    )
    return forms.CharField(label=label, help_text=hint, max_length=40, widget=widget)


class CodeForm(forms.Form):
    code = _code_field("Code", "Six digits from your authenticator app, or a recovery code.", autofocus=True)


class OwnPasswordForm(forms.Form):
    """Makes sure that a change to how someone signs in is theirs, and not a passer-by's."""

    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.user = user

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


class AuthenticatorForm(OwnPasswordForm):
    code = _code_field("Six-digit code that the app shows", inputmode="numeric")

    field_order = ["code"]

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(user, data)
        if user.pending_step:  # They have only just given it.
            del self.fields["password"]


class SetUpForm(auth_forms.BaseUserCreationForm[User]):
    code = forms.CharField(label="Set-up code", help_text="It ends the link that the server printed.")
    password1, password2 = auth_forms.SetPasswordMixin.create_password_fields("Password", "Password again")
    password1.help_text, password2.help_text = PASSWORD_HINT, ""

    field_order = ["code"]

    class Meta:
        model = User
        fields = ["name", "username"]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Django would start at the username, past the fields above it.
        del self.fields["username"].widget.attrs["autofocus"]

    def clean_code(self) -> str:
        if not constant_time_compare(self.cleaned_data["code"], first_run.code()):
            raise forms.ValidationError("That is not the code that the server printed.")
        return ""
